"""The recipes that only Go has: a writer as the first argument, and a field that was set before."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node as Syntax

from mcplint.languages.editing import Change, Expr, NoFix
from mcplint.languages.editing_draft import Action, Draft, OwnRecipes
from mcplint.languages.editing_trees import ancestors, field, operands
from mcplint.languages.go.edit_syntax import SyntaxEditor

_ARITHMETIC = frozenset(("+", "-", "|", "^", "*", "/", "%", "<<", ">>", "&", "&^"))
_DEEPER = {
    "binary_expression": 1, "parenthesized_expression": -1, "call_expression": 0,
    "argument_list": 0, "selector_expression": 0, "type_conversion_expression": 0,
}  # fmt: skip
"""How gofmt's depth changes inside an expression. Any other kind is laid out as before."""


class FileEditor(SyntaxEditor, OwnRecipes):
    def actions(self) -> dict[str, Action]:
        return {"with_writer": partial(_with_writer, self), "field": partial(_field, self)}


def _with_writer(editor: SyntaxEditor, draft: Draft) -> None:
    """Call the sibling function that takes a writer before the same arguments."""
    call, name = draft.call, draft.recipe["with_writer"]
    callee, node = call.base, editor.node_at(call.start, call.end)
    if callee is None or callee.kind != "member" or node is None:
        raise NoFix
    arguments = field(node, "arguments")
    given = operands(arguments)
    if len(given) == 1 and _may_give_several(editor, given[0]):
        draft.doubt = "A call with several results cannot follow another argument."
    writer, at = draft.spell(draft.recipe["value"], call.start), editor.range(arguments)[0] + 1
    comma = "" if not given else "," if editor.text[at] == "\n" else ", "
    draft.changes.append(Change(callee.name_at, at, f"{name}({writer}{comma}"))
    draft.changes += _tightened(editor, given[0]) if len(given) == 1 else ()
    draft.title = f"Use `{name}({writer}{', ...' * bool(given)})`"


def _may_give_several(editor: SyntaxEditor, argument: Syntax) -> bool:
    """Only calls that are known to give one text surely do not."""
    if argument.type != "call_expression":
        return False
    name = editor.source(field(argument, "function"))
    is_text = name.startswith(("fmt.Sprint", "strings.Repeat", "strings.Join", "strings.To"))
    return not (is_text or name == "string" or name.endswith((".String", ".Error")))


def _tightened(editor: SyntaxEditor, node: Syntax, depth: int = 2) -> Iterator[Change]:
    """gofmt leaves no blanks around arithmetic below depth 1, as among several arguments."""
    sign = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    if sign is not None and sign.type in _ARITHMETIC and depth > 1:
        start, end = editor.range(sign)
        start -= editor.text[start - 1] == " "
        end += editor.text[end] == " " and editor.text[end + 1] not in "/-+*&^"
        yield Change(start, end, sign.type)
    if node.type in _DEEPER:
        deeper = _DEEPER[node.type] or (node.type == "argument_list" and len(operands(node)) > 1)
        for child in operands(node):
            yield from _tightened(editor, child, max(depth + deeper, 1))


def _field(editor: SyntaxEditor, draft: Draft) -> None:
    """Change the stream in a field of the call's receiver, where its function sets that."""
    receiver = draft.call.base and draft.call.base.base
    binding = editor.binding(receiver.name, receiver.start) if receiver else None
    if receiver is None or receiver.kind != "name" or binding is None:
        raise NoFix
    name, draft.recipe = draft.recipe["field"], draft.recipe | {"replace": draft.recipe["holding"]}
    given = (
        [item.value for item in binding.value.items if item.key == name] if binding.value else []
    )
    given += (value for at in binding.uses for value in _assigned(editor, at, name))
    if not sum(_redirect(draft, value) for value in given):
        raise NoFix


def _assigned(editor: SyntaxEditor, at: int, name: str) -> Iterator[Expr]:
    """Give the value that a use of a variable assigns to one of its fields."""
    _, target, left, statement, *_ = *ancestors(editor.node_at(at, at + 1)), None, None, None
    if not (target and left and statement and statement.type == "assignment_statement"):
        return
    pairs = zip(
        operands(field(statement, "left")), operands(field(statement, "right")), strict=False
    )
    for each, value in pairs:
        if each == target and editor.read(target).name == name:
            yield editor.read(value)


def _redirect(draft: Draft, given: Expr) -> bool:
    words = [item.value for item in given.items if item.value.kind == "string"]
    words = [word for word in words if draft.matches(word.name, "replace")]
    for word in words:
        draft.put(word, draft.recipe["value"])
    return bool(words) or draft.redirect(given, draft.recipe["value"], deep=True)
