"""Finds the calls whose error is checked at once, by a branch that gives up.

What such a call prints on its way to an error is no part of a run that serves.
"""

from __future__ import annotations

import re

from mcplint.ir import nodes as n
from mcplint.languages.go.context import Context

_EXITS = re.compile(r"(?i)(?:^|::)(?:exit|fatal|panic)")


def _tested(node: n.Node) -> str:
    """Name the variable of `if name != nil`."""
    test = node.test.value if type(node) is n.If and type(node.test) is n.Not else None
    if type(test) is n.Compare and type(test.left) is n.Name and _is_nil(test.right):
        return test.left.id
    return ""


def _is_nil(node: n.Node | None) -> bool:
    return type(node) is n.Const and node.value is None


def note_check(cx: Context, statement: n.Node, following: n.Node) -> None:
    """Mark the call of an assignment, if the next statement gives up on its last result."""
    name = _tested(following)
    if not name or type(following) is not n.If or not following.then:
        return
    stores = statement.body if type(statement) is n.Block and statement.body else [statement]
    first, last = stores[0], stores[-1]
    call = first.value if type(first) is n.Assign else None
    if type(call) is not n.Call or type(last) is not n.Assign:
        return
    if type(last.target) is not n.Name or last.target.id != name:
        return
    end = following.then[-1]
    if type(end) is n.Return:
        error = end.value.items[-1] if type(end.value) is n.Items and end.error else end.value
        call.on_failure = "" if cx.gives_error and _is_nil(error) else "fails"
    elif type(end) is n.Throw or (type(end) is n.Call and _EXITS.search(_name(end.func))):
        call.on_failure = "exits"


def _name(callee: n.Node) -> str:
    return callee.name if type(callee) is n.Attr else callee.id if type(callee) is n.Free else ""
