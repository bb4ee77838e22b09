"""Declared types, and the types that target-typed `new()` stands for."""

from __future__ import annotations

import re

from mcplint.ir.nodes import Attr, Cast, Free, Name, Node, Opaque, Type
from mcplint.languages.csharp.context import Context
from mcplint.languages.csharp.syntax import (
    TYPE,
    Syntax,
    dotted,
    field,
    text,
    type_arguments,
    word,
)

SCALAR, TEXT = Type("scalar"), Type("scalar", is_text=True)
_SCALARS = {
    *("String", "Boolean", "Char", "Byte", "Int16", "Int32", "Int64", "UInt16", "UInt32"),
    *("UInt64", "Single", "Double", "Decimal", "DateTime", "DateTimeOffset", "DateOnly"),
    *("TimeOnly", "TimeSpan", "Guid"),
}
_LISTS = {
    *("List", "IList", "IReadOnlyList", "IEnumerable", "IAsyncEnumerable", "ICollection"),
    *("IReadOnlyCollection", "Collection", "ReadOnlyCollection", "HashSet", "SortedSet", "ISet"),
    *("IReadOnlySet", "FrozenSet", "ImmutableArray", "ImmutableList", "ImmutableHashSet"),
    *("IImmutableList", "Span", "ReadOnlySpan", "IQueryable", "IOrderedEnumerable"),
    *("Queue", "Stack", "ConcurrentQueue", "ConcurrentStack", "ConcurrentBag"),
}
_RECORDS = {
    *("Dictionary", "IDictionary", "IReadOnlyDictionary", "ConcurrentDictionary"),
    *("SortedDictionary", "ReadOnlyDictionary", "ImmutableDictionary", "FrozenDictionary"),
}
_WRAPPERS = {"Task", "ValueTask", "Nullable"}
_MODIFIED = {"nullable_type", "ref_type", "scoped_type"}
_NAMES = {"identifier", "generic_name", "qualified_name", "alias_qualified_name"}
_PASSES_TYPE = {
    *("parenthesized_expression", "conditional_expression", "binary_expression"),
    *("switch_expression", "switch_expression_arm", "collection_element", "expression_element"),
    "variable_declarator",
}


_VALUE = Type("scalar", never_null=True)
_VALUE_TYPE = re.compile(r"(?:(?:Value)?Task<)?(?:bool|int|long|double)>?")


def bare(node: Syntax) -> Syntax:
    """Strip a type of nullability and of the task around it."""
    while True:
        if node.type in _MODIFIED:
            node = field(node, "type")
        elif (arguments := type_arguments(node)) and word(node) in _WRAPPERS:
            node = arguments[0]
        else:
            return node


def type_name(cx: Context, node: Syntax) -> Node:
    """Give the expression that names a type."""
    if node.type in _MODIFIED:
        return type_name(cx, field(node, "type"))
    if node.type == "predefined_type":
        return Free(text(node))
    if node.type not in _NAMES:
        return Opaque([])
    first, *rest = dotted(node).split(".")
    if first in cx.generics:
        return Name(first)
    if first in cx.erased:
        return Opaque([])
    name: Node = Free(first + TYPE)
    for part in rest:
        name = Attr(name, part)
    return name


def lower_type(cx: Context, node: Syntax | None) -> Type | None:
    if node is None:
        return None
    cx.source.descend(node)
    lowered = _lower_bare(cx, bare(node))
    cx.source.depth -= 1
    return _VALUE if _VALUE_TYPE.fullmatch(text(node)) else lowered


def _lower_bare(cx: Context, node: Syntax) -> Type | None:
    kind = node.type
    if text(node) in ("string", "String"):
        return TEXT
    if kind == "predefined_type":
        return None if text(node) in ("object", "void") else SCALAR
    if kind == "array_type":
        return Type("list", args=_known(cx, field(node, "type")))
    if kind not in _NAMES:
        return None
    name, arguments = word(node), type_arguments(node)
    if name in _SCALARS:
        return SCALAR
    if name in ("dynamic", "Object", "var") or name in _WRAPPERS or name in cx.erased:
        return None
    if arguments and (name in _LISTS or name in _RECORDS):
        return Type("list" if name in _LISTS else "record", args=_known(cx, arguments[-1]))
    arity = {"Func": len(arguments) - 1, "Action": len(arguments)}.get(name)
    return Type("named", type_name(cx, node), generic_arguments(cx, node), arity=arity)


def _known(cx: Context, node: Syntax) -> list[Type]:
    lowered = lower_type(cx, node)
    return [lowered] if lowered else []


def generic_arguments(cx: Context, name: Syntax) -> list[Type]:
    """Lower a name's generic arguments. One that tells nothing still keeps its place."""
    return [lower_type(cx, each) or Type("named", Opaque([])) for each in type_arguments(name)]


def cast(cx: Context, value: Node, node: Syntax | None) -> Node:
    """Note the type of a value, if it is a named one or a list of such."""
    type_ = lower_type(cx, node)
    if type_ is None:
        return value
    element = type_.args[0] if type_.shape == "list" and type_.args else type_
    return Cast(value, type_) if element.shape == "named" else value


def type_of_target(cx: Context, node: Syntax) -> Syntax | None:
    """Find the declared type of a variable or of a member of `this`."""
    own = node.type == "member_access_expression" and field(node, "expression").type == "this"
    if own:
        return cx.members.get(word(node))
    return cx.declared_type(word(node)) if node.type == "identifier" else None


def expected_type(cx: Context, node: Syntax) -> Syntax | None:
    """Find the type that an expression is converted to, where the syntax around it shows that."""
    parent = node.parent
    while parent and parent.type in _PASSES_TYPE:
        parent = parent.parent
    if parent is None:
        return None
    kind = parent.type
    found = None
    if kind in ("return_statement", "arrow_expression_clause"):
        found = cx.returns
    elif kind == "yield_statement":
        found = _element_type(cx.returns)
    elif kind == "assignment_expression":
        if parent.parent and parent.parent.type != "initializer_expression":
            found = type_of_target(cx, field(parent, "left"))
        elif parent.parent and field(parent, "left").type == "element_binding_expression":
            found = _element_type(expected_type(cx, parent.parent))
    elif kind in ("collection_expression", "initializer_expression"):
        found = _element_type(expected_type(cx, parent))
    elif kind == "implicit_object_creation_expression":
        found = expected_type(cx, parent)
    elif kind != "lambda_expression":
        found = parent.child_by_field_name("type")
    return bare(found) if found else None


def _element_type(node: Syntax | None) -> Syntax | None:
    if node is None:
        return None
    if node.type == "array_type":
        return field(node, "type")
    arguments = type_arguments(node)
    return arguments[-1] if arguments and word(node) in _LISTS | _RECORDS else None
