"""How a front end built on tree-sitter turns syntax into the common form.

It subclasses `Lowering` with whatever state it needs, such as scopes, and registers a rule for each
kind of syntax node. A kind without a rule is opaque and keeps its children, so no call is lost.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

from tree_sitter import Node as Syntax

from mcplint.ir.nodes import Assign, Block, Const, If, Jump, Loop, Name, Node, Opaque, Try
from mcplint.languages.treesitter import TreeSource, position


class Lowering:
    __slots__ = ()
    source: TreeSource
    _rules: ClassVar[dict[str, Callable[[Any, Syntax], Node]]]

    def __init_subclass__(cls) -> None:
        cls._rules = {}

    @classmethod
    def rule(
        cls, *kinds: str
    ) -> Callable[[Callable[[Self, Syntax], Node]], Callable[[Self, Syntax], Node]]:
        """Register a function as the lowering of some kinds of syntax node."""

        def register(function: Callable[[Self, Syntax], Node]) -> Callable[[Self, Syntax], Node]:
            cls._rules.update(dict.fromkeys(kinds, function))
            return function

        return register

    @staticmethod
    def operands(node: Syntax) -> list[Syntax]:
        """List the children that an opaque node keeps."""
        return node.named_children

    def lower(self, node: Syntax | None) -> Node:
        """Lower anything. A part that is absent is null. Raises `Unreadable` past a limit."""
        if node is None:
            return Const(None)
        source = self.source
        source.descend(node)
        rule = self._rules.get(node.type)
        lowered = rule(self, node) if rule else opaque(self.each(self.operands(node)))
        source.depth -= 1
        return lowered

    def each(self, nodes: Iterable[Syntax]) -> list[Node]:
        return [self.lower(node) for node in nodes]

    def field(self, node: Syntax, name: str) -> Node:
        return self.lower(node.child_by_field_name(name))


def is_inert(node: Node) -> bool:
    """Tell whether evaluating a node does nothing."""
    kind = type(node)
    return kind is Const or kind is Name or (isinstance(node, Opaque) and not node.children)


def opaque(children: Iterable[Node]) -> Opaque:
    """Keep the children that may do something."""
    return Opaque([child for child in children if not is_inert(child)])


def while_loop(node: Syntax, before: list[Node], test: Node | None, body: list[Node]) -> Node:
    """Make a `while`, or a `for` whose `body` ends with its update. With no test it is endless."""
    at = position(node.child_by_field_name("condition") or node.children[0])
    loop = Loop(body, test or Const(True), at=at)
    return Block([*before, loop]) if before else loop


def do_loop(node: Syntax, body: list[Node], test: Node) -> Node:
    """Make a loop that tests after each round."""
    leave = If(test, [], [Jump("break")], position(node.children[0]))
    return while_loop(node, [], None, [*body, leave])


def with_deferred(body: list[Node], deferred: Sequence[tuple[Name, Node]]) -> list[Node]:
    """Run deferred calls as a body is left, the last first.

    Each comes with a variable that the body sets to true where it defers that call.
    """
    if not deferred:
        return body
    unset = [Assign(flag, Const(False), declare=True) for flag, _ in deferred]
    final: list[Node] = [If(flag, [call], []) for flag, call in reversed(deferred)]
    return [*unset, Try(body, [], final=final)]


def jump(_: Lowering, node: Syntax) -> Node:
    """The rule for `break` and `continue`."""
    label = node.child_by_field_name("label")
    name = (label.text or b"").decode() if label else ""
    return Jump("break" if node.type == "break_statement" else "continue", name)
