"""Assembly scans.

`GetTypes` and `GetMethods` are nearly always followed by a test for a base type or an attribute.
Those tests are read from the code around the call, and it gives what would pass any of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from mcplint.analysis.domain.joins import union
from mcplint.analysis.domain.values import (
    NONE,
    Atom,
    Cell,
    Class,
    Closure,
    Const,
    Obj,
    Site,
    Unknown,
    Value,
    atoms,
    text_of,
)
from mcplint.analysis.runtime.plugin import PluginCall
from mcplint.ir import nodes as n
from mcplint.ir.source import Source
from mcplint.ir.traverse import descendants
from mcplint.languages.csharp.frontend import FrontEnd
from mcplint.languages.csharp.syntax import TYPE

_TESTS = {
    *("IsAssignableFrom", "IsAssignableTo", "IsSubclassOf", "IsDefined", "Contains", "OfType"),
    *("GetCustomAttribute", "GetCustomAttributes"),
}
_FRAMES = 3
"""How many callers are searched for the tests."""


class _Assemblies(dict[str, Unknown]):
    """The one value for each project."""


def _unit(c: PluginCall, path: str) -> str:
    assert isinstance(c.language, FrontEnd)
    return c.language.assembly(path, c.program)


def assembly(c: PluginCall) -> None:
    """Give the assembly of a type, or the one that the code is in."""
    base = c.callee.base
    unit = _unit(c, (base.scopes[0][1].source if type(base) is Class else c.site[0]).path)
    state = Obj("record", {"unit": Cell(Const(unit), 0)}, 0)
    c.result = c.memory(_Assemblies).setdefault(unit, Unknown("Assembly()", owner=state))


def _units(c: PluginCall, given: Value, site: Site) -> set[str | None]:
    """Name the assemblies that a value may be. One that is not known is None."""
    return {
        _unit(c, site[0].path)
        if atom is NONE
        else text_of(c.field(atom.owner, "unit"))
        if type(atom) is Unknown and atom.owner
        else None
        for atom in atoms(given)
    }


def _marked(c: PluginCall, word: str, units: set[str | None]) -> Iterator[Class]:
    """List the classes that have a base type or an attribute of this name, or methods that do."""
    words, seen = [word], set()
    for each in words:
        for cls in c.classes_mentioning(each):
            parts = [node for base in cls.mro for node, _ in base.scopes]
            marks = {base.name for base in cls.mro[1:]} | {base.member for base in cls.outside}
            marks.update(tag for part in parts for tag in part.tags)
            marks.update(tag for part in parts for func in part.methods for tag in func.tags)
            if cls in seen or word not in marks:
                continue
            seen.add(cls)
            if cls.scopes[0][0].abstract:
                words.append(cls.name)
            elif None in units or _unit(c, cls.scopes[0][1].source.path) in units:
                yield cls


def scan(c: PluginCall) -> None:
    """Hand over the classes with a mark that the row's `target` lists, from its `data`."""
    units = _units(c, c.select(c.row.data) or NONE, c.site)
    for word in c.row.target.split(","):
        for cls in _marked(c, word, units):
            c.register(cls)


def _calls(source: Source, body: list[n.Node]) -> Iterator[n.Call]:
    for node in descendants(body):
        if type(node) is n.Func and node.body is None:
            yield from _calls(source, source.body_of(node))
        elif type(node) is n.Call:
            yield node


def _tested(c: PluginCall) -> list[str]:
    """List the names of the types that the nearest code with such tests looks for."""
    found: dict[str, None] = {}
    for source, func in islice(c.enclosing(), _FRAMES):
        for call in _calls(source, source.body_of(func) if func else source.body):
            if type(call.func) is not n.Attr or call.func.name not in _TESTS:
                continue
            for node in (call.func.obj, *call.args, *(each.name for each in call.types)):
                if type(node) is n.Name and (held := c.variable(node.id)):
                    found.update((a.name, None) for a in atoms(held) if type(a) is Class)
                elif isinstance(node, n.Free | n.Attr):
                    name = node.id.removesuffix(TYPE) if isinstance(node, n.Free) else node.name
                    found[name.removesuffix("Attribute")] = None
        if found:
            break
    return [name for name in found if name[:1].isupper()]


def types(c: PluginCall) -> None:
    units = _units(c, c.callee.base or NONE, c.site)
    if found := [cls for word in _tested(c) for cls in _marked(c, word, units)]:
        c.result = c.list_of(union(found))


def methods(c: PluginCall) -> None:
    """Give a class's methods: one by its name, or a list of those with a tested attribute."""
    cls, name = c.callee.base, text_of(c.select("0"))
    if type(cls) is not Class:
        return
    tags = set() if name else set(_tested(c))
    found: list[Atom] = [
        Closure(func, scope, Unknown(type=cls) if func.receiver else None)
        for base in cls.mro
        for node, scope in base.scopes
        for func in node.methods
        if func.name == name or tags.intersection(func.tags)
    ]
    if found:
        c.provide(cls, cls)
        single = c.callee.member == "GetMethod"
        c.result = union(found) if single else c.list_of(union(found))
