"""Merging values may blur data, and keeps every function and object that can run code."""

import random

import pytest

from mcplint.analysis.domain.guards import ALWAYS, OPT_IN, TRUTHY, claim
from mcplint.analysis.domain.joins import choose, union, widen
from mcplint.analysis.domain.likeness import Likeness
from mcplint.analysis.domain.limits import Limits, in_force
from mcplint.analysis.domain.values import (
    UNKNOWN,
    Cell,
    Closure,
    Const,
    Obj,
    Scope,
    Unknown,
    atoms,
    has_behaviour,
    note_content,
    options,
    signature,
)
from mcplint.ir.nodes import Func

TINY = Limits(guarded_options=1, guard_subjects=0, pooled_constants=1, pooled_objects=1)


def covers(known, new):
    return Likeness().covers(known, new)


def function(func=None, *captured):
    return Closure(func or Func("f", [], [], 0), Scope({}, None, None, 0, arguments=captured))


def record(value):
    made = Obj("record", {"a": Cell(value, 0)}, 0)
    note_content(made, value)
    return made


def random_atom(rng):
    return rng.choice(
        [
            function,
            lambda: record(function()),
            lambda: Unknown(stream=Const(1)),
            lambda: record(Const(1)),
            lambda: Const(rng.randrange(100)),
            Unknown,
        ]
    )()


@pytest.fixture(params=[Limits(), TINY], ids=["usual", "tiny"])
def groups(request):
    rng = random.Random(3)
    with in_force(request.param):
        yield [[random_atom(rng) for _ in range(rng.choice([1, 3, 8, 200]))] for _ in range(60)]


def assert_keeps(merged, given):
    kept = set(map(signature, atoms(merged)))
    for atom in given:
        assert signature(atom) in kept or (None in kept and not has_behaviour(atom))


def test_equal_constants_are_one_option_under_what_their_guards_share():
    yes, no = claim(10, TRUTHY, True), claim(10, TRUTHY, False)
    merged = choose([(Const("a"), yes), (Const("a"), no), (Const("b"), no)])
    assert [(atom.value, guard) for atom, guard in options(merged)] == [("a", ALWAYS), ("b", no)]
    assert len(atoms(union([Const(1), Const(True)]))) == 2


def test_a_wide_choice_pools_its_data_and_keeps_opt_ins():
    tool, debug = function(), claim(10, TRUTHY, True, "DEBUG")
    merged = choose([(tool, debug), *((Const(number), ALWAYS) for number in range(100))])
    (first, guard), (pool, _) = options(merged)
    assert (first, list(guard), len(pool.inputs)) == (tool, [OPT_IN], 100)


def test_widening_drops_an_opt_in_that_is_no_longer_needed():
    tool = function()
    old = choose([(tool, claim(10, TRUTHY, True, "DEBUG")), (Const(None), ALWAYS)])
    assert dict(options(widen(old, tool)))[tool] == ALWAYS


def test_a_choice_keeps_all_code(groups):
    for group in groups:
        assert_keeps(union(group), group)


def test_widening_keeps_all_code_and_settles(groups):
    for group in groups:
        merged = None
        for atom in group:
            merged = widen(merged, atom)
        assert_keeps(merged, group)
        for atom in filter(has_behaviour, group):
            assert widen(merged, atom) is merged


def test_a_choice_covers_its_options_and_no_other_code(groups):
    for group in groups:
        merged = union([*group, UNKNOWN])
        assert all(covers(merged, atom) for atom in group)
        assert not covers(merged, function())
        assert not covers(merged, record(function()))


def test_closures_are_alike_by_their_code_and_what_they_capture():
    wrapper, tool = Func("wrapper", [], [], 0), function()
    assert covers(function(wrapper, tool), function(wrapper, tool))
    assert not covers(function(wrapper, tool), function(wrapper, function()))


def test_a_function_that_is_held_deeper_does_not_cover_one_that_is_wrapped():
    wrapper, tool = Func("wrapper", [], [], 0), function()
    holder = function(None, function(wrapper, tool))
    assert not covers(function(wrapper, holder), function(wrapper, tool))


def test_tables_inside_closures_are_compared_by_their_entries():
    wrapper, tools = Func("wrapper", [], [], 0), [function() for _ in range(40)]

    def holding(entries):
        return function(wrapper, record(union(entries)))

    assert covers(holding(tools), holding(tools[1:]))
    assert not covers(holding(tools[1:]), holding(tools))


def test_an_unknown_covers_a_constant_but_not_the_other_way_round():
    assert covers(Unknown(), Const(1))
    assert not covers(Const(1), Unknown())
    assert not covers(Const(1), Const(2))
