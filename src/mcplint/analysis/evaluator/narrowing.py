"""In each arm of a test about an object, its variable keeps only the objects that go that way."""

from __future__ import annotations

from mcplint.analysis.domain.joins import choose
from mcplint.analysis.domain.values import Cell, Choice, Obj, Value
from mcplint.analysis.evaluator import conditions, control
from mcplint.analysis.evaluator.walk import Walk
from mcplint.ir import nodes as n


def _asked(test: n.Node) -> str | None:
    """Name the variable in `x.kind == "a"`, `x.is_ready()`, a test of its type, and the like."""
    if type(test) is n.Not or type(test) is n.IsA:
        inner = test.value
    elif type(test) is n.Compare and type(test.right) in (n.Const, n.Attr):
        inner = test.left
    elif type(test) is n.Attr:
        inner = test.obj
    elif type(test) is n.Call and type(test.func) is n.Attr and not test.args:
        inner = test.func
    elif type(test) is n.Call and {type(arg) for arg in test.args} == {n.Name}:
        inner = test.args[0]
    else:
        return None
    return inner.id if type(inner) is n.Name else _asked(inner)


def split(w: Walk, test: n.Node) -> tuple[Cell, Value, Value] | None:
    """Give the variable that an undecided test is about, with its value if it passes and fails."""
    cell = w.scope.cells.get(_asked(test) or "")
    whole = cell and cell.value
    if cell is None or type(whole) is not Choice:
        return None
    if sum(type(atom) is Obj for atom, _ in whole.options) < 2:
        return None
    outcomes = []
    for atom, _ in whole.options:
        with w.speculate():
            w.write(cell, atom)
            outcomes.append(conditions.test(w, control.condition(w, test)))
    yes, no = (
        [pair for pair, each in zip(whole.options, outcomes, strict=True) if each[arm] is not None]
        for arm in (0, 1)
    )
    if not (yes and no) or len(yes) == len(no) == len(outcomes):
        return None
    return cell, choose(yes), choose(no)
