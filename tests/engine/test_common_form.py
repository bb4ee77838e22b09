"""Addresses, several results, concurrent and deferred calls, and embedded and structural types."""

import pytest

from mcplint.analysis.domain.values import Const, Unknown, atoms
from mcplint.analysis.evaluator import modules
from mcplint.analysis.evaluator.host import Host
from mcplint.analysis.evaluator.walk import Walk
from mcplint.ir import nodes as n
from mcplint.ir.source import Source, Span
from mcplint.languages.base import Language, Module, Program
from mcplint.languages.lowering import with_deferred
from mcplint.languages.semantics import Semantics
from mcplint.models import Models
from mcplint.project.files import Project


class Written(Language, Source):
    """A language with one file, which is given in the common form."""

    name, path = "written", "/main"
    semantics = Semantics(has_references=True, embeds=True)
    files = programs = dependency = None

    def source(self, path):
        return self

    def span(self, at):
        return Span(self.path)


def walk(*body):
    language = Written(Project("/"))
    language.body = list(body)
    w = Walk(language, Models([]), Program("/main"), Host())
    modules.load(w, Module("/main"), w.frame.summary.site, True)
    return w


def evaluate(*body):
    """Give what the last node may be: constants, `?`, and a setting's default in a tuple."""
    scope = walk(*body[:-1], let("result", body[-1])).heap.modules["/main", True].scope
    return set(map(shown, atoms(scope.cells["result"].value)))


def shown(atom):
    if type(atom) is Unknown and atom.setting:
        return (atom.setting.default.value,)
    return atom.value if type(atom) is Const else "?"


def let(name, value):
    return n.Assign(n.Name(name), value, declare=True)


def func(*body, params=(), name="f", **more):
    return n.Func(name, [n.Param(p) for p in params], list(body), 1, **more)


def call(callee, *args, **named):
    return n.Call(
        n.Name(callee) if isinstance(callee, str) else callee, [*args], 1, [*named.items()]
    )


def method(name, text):
    return func(n.Return(n.Const(text)), name=name, kind="method", receiver="this")


def cls(name, *methods, **more):
    return let(name, n.ClassDef(name, [], list(methods), [], 1, **more))


X, A, B = n.Name("x"), n.Const("a"), n.Const("b")
OPEN = n.Name("unknown")
SET_B = func(n.Assign(n.Deref(n.Name("p")), B), params=["p"])


def test_a_write_through_an_address_changes_the_variable():
    assert evaluate(let("x", A), call(SET_B, n.Ref(X)), X) == {"b"}


def test_an_address_sees_later_assignments():
    assert evaluate(let("x", A), let("p", n.Ref(X)), n.Assign(X, B), n.Deref(n.Name("p"))) == {"b"}


def test_a_write_through_an_address_belongs_to_its_branch():
    assert evaluate(let("x", A), n.If(OPEN, [call(SET_B, n.Ref(X))], []), X) == {"a", "b"}


def test_the_address_of_a_field():
    field = n.Attr(X, "kind")
    made = let("x", n.Record([(n.Const("kind"), A)]))
    assert evaluate(made, call(SET_B, n.Ref(field)), field) == {"b"}


def test_outside_code_makes_a_setting_of_what_it_is_lent():
    assert evaluate(let("x", A), call("bind", n.Ref(X)), X) == {("a",)}


def test_a_tag_gives_a_filled_field_its_default():
    options = cls("Options", fields=[("kind", None)], tagged_defaults={"kind": B})
    made = let("x", call("Options", kind=A))
    assert evaluate(options, made, call("bind", n.Ref(X)), n.Attr(X, "kind")) == {("b",)}


@pytest.mark.parametrize(("index", "expected"), [(0, {"a", "first"}), (1, {"b", "?"})])
def test_parts_of_own_and_outside_results(index, expected):
    either = n.If(OPEN, [n.Items([A, B])], [n.Const("first")])
    assert evaluate(n.Part(either, index)) == expected


@pytest.mark.parametrize(
    ("error", "fails"), [(n.Record([]), True), (n.Const(None), False), (OPEN, False)]
)
def test_a_return_that_surely_gives_an_error(error, fails):
    giving = func(n.Return(n.Items([A, error]), error=1))
    (context,) = walk(call(giving)).memos[giving].contexts.values()
    assert (context.summaries[0].succeeds is not None) is fails


def test_concurrent_code_may_not_have_run_yet():
    assert evaluate(let("x", A), n.Spawn(func(n.Assign(X, B)), 1), X) == {"a", "b"}


def test_concurrent_code_that_fails_does_not_end_its_starter():
    assert evaluate(n.Spawn(func(n.Throw()), 1), A) == {"a"}


def test_deferred_calls_run_last_first_and_only_if_reached():
    def add(text):
        return n.Name(f"%{text}"), n.Assign(X, n.Template([X, n.Const(text)]))

    body = [
        let("%1", n.Const(True)),
        let("%2", n.Const(True)),
        n.Return(),
        let("%3", n.Const(True)),
    ]
    assert evaluate(let("x", A), call(func(*with_deferred(body, [*map(add, "123")]))), X) == {"a21"}


@pytest.mark.parametrize(("name", "expected"), [("own", "outer"), ("promoted", "inner")])
def test_an_embedded_field_lends_its_members(name, expected):
    inner = cls("Inner", method("own", "inner"), method("promoted", "inner"))
    fields = [("Inner", n.Type("named", n.Name("Inner")))]
    outer = cls("Outer", method("own", "outer"), fields=fields, embedded=["Inner"])
    made = call("Outer", Inner=call("Inner"))
    assert evaluate(inner, outer, call(n.Attr(made, name))) == {expected}


def test_a_structural_type_stands_for_the_classes_with_all_its_methods():
    wanted = [func(name=name, abstract=True) for name in ("get", "put")]
    classes = [
        cls("Store", *wanted, structural=True),
        cls("Disk", method("get", "disk"), method("put", "")),
        cls("Cache", method("get", "cache")),
    ]
    store = n.Cast(n.Opaque([]), n.Type("named", n.Name("Store")))
    assert evaluate(*classes, call("Disk"), call("Cache"), call(n.Attr(store, "get"))) == {"disk"}
