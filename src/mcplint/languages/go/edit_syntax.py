"""Reads Go for editing, and adds imports where gofmt would have them."""

from __future__ import annotations

import re
from functools import cached_property

import tree_sitter
import tree_sitter_go
from tree_sitter import Node as Syntax

from mcplint.languages.editing import Binding, Change, Expr, Item, NoFix
from mcplint.languages.editing_trees import TreeEditor, field, operands
from mcplint.languages.go import header

_GRAMMAR = tree_sitter.Language(tree_sitter_go.language())
_WRAPPERS = ("parenthesized_expression", "literal_element", "variadic_argument")
_CONSTANTS = ("int_literal", "true", "false", "nil")


class SyntaxEditor(TreeEditor):
    language = "go"
    names = frozenset({"identifier"})
    expressions = frozenset({"call_expression", "composite_literal"})
    blocks = frozenset({"statement_list"})
    scopes = frozenset({
        "block", "func_literal", "function_declaration", "method_declaration", "if_statement",
        "for_statement", "expression_switch_statement", "expression_case", "default_case",
    })  # fmt: skip

    def __init__(self, path: str, text: str) -> None:
        tree = tree_sitter.Parser(_GRAMMAR).parse(text.encode(errors="replace"))
        super().__init__(path, text, tree.root_node)
        self.typed = True

    @cached_property
    def _imports(self) -> dict[str, str]:
        """The paths, by the names that the file knows them under."""
        listed = header.read(self.path, self.text).imports
        return {alias or header.usual_name(path): path for alias, path in listed}

    def binding(self, name: str, at: int) -> Binding | None:
        found = super().binding(name, at)
        if found is None and name in self._imports:
            return Binding(
                Expr("module", at, at, header.outside_name(self._imports[name])), [], False
            )
        return found

    def spell(self, code: str, imports: list[str], at: int) -> tuple[str, list[Change]]:
        changes = []
        for package in set(re.findall(r"(?<![\w.\"])([a-z]\w*)\.", code)):
            own = [name for name, path in self._imports.items() if path == package]
            name = next((each for each in own if each not in "_."), package)
            if super().binding(name, at) or self._imports.get(name, package) != package:
                raise NoFix  # The name means something else here.
            code = code.replace(f"{package}.", f"{name}.")
            changes += [] if name in own else [self._import(package)]
        return code, changes

    def _import(self, package: str) -> Change:
        """Add a standard package, in order, to the first run of lines that has one."""
        declarations = [node for node in operands(self.root) if node.type == "import_declaration"]
        specs = [
            spec
            for node in declarations
            for child in operands(node)
            for spec in (operands(child) if child.type == "import_spec_list" else [child])
        ]
        paths = {spec: self.source(field(spec, "path"))[1:-1] for spec in specs}
        first = next((spec for spec in specs if "." not in paths[spec].split("/")[0]), None)
        if first is None:
            raise NoFix
        if first.parent is not None and first.parent.type == "import_declaration":
            return self.after(*self.range(first.parent), f'import "{package}"')
        run = [spec for spec in specs if self._adjoins(spec, first)]
        if not all(self.starts_line(self.range(spec)[0]) for spec in run):
            raise NoFix
        earlier = [spec for spec in run if paths[spec] < package]
        if not earlier:
            return self.before(self.range(run[0])[0], f'"{package}"')
        return self.after(*self.range(earlier[-1]), f'"{package}"')

    def _adjoins(self, one: Syntax, other: Syntax) -> bool:
        start, end = sorted((self.range(one)[0], self.range(other)[0]))
        return one.parent == other.parent and not re.search(r"\n\s*\n", self.text[start:end])

    def read(self, node: Syntax) -> Expr:
        while node.type in _WRAPPERS:
            node = operands(node)[0]
        kind, (start, end) = node.type, self.range(node)
        if kind in ("identifier", "type_identifier", "package_identifier"):
            return Expr("name", start, end, self.source(node))
        if kind in _CONSTANTS:
            return Expr("constant", start, end, self.source(node))
        if kind.endswith("string_literal"):
            return Expr("string", start, end, self.source(node)[1:-1])
        if kind in ("selector_expression", "qualified_type"):
            member, owner = node.children[-1], self.read(node.children[0])
            return Expr("member", start, end, self.source(member), self.range(member)[0], owner)
        if kind == "unary_expression" and self.source(node).startswith("&"):
            return self.read(field(node, "operand"))
        if kind in self.expressions:
            items = [self._item(each) for each in operands(node.children[-1])]
            return Expr("call", start, end, base=self.read(node.children[0]), items=items)
        return Expr("other", start, end)

    def _item(self, node: Syntax) -> Item:
        if node.type == "keyed_element":
            key = self.source(field(node, "key"))
            return Item(*self.range(node), self.read(field(node, "value")), key)
        is_spread = node.type == "variadic_argument"
        return Item(*self.range(node), self.read(node), spread="items" if is_spread else "")

    def is_assigned(self, name: Syntax) -> bool:
        parent = name.parent
        if parent is not None and parent.type == "unary_expression":
            return self.source(parent).startswith("&")
        statement = parent and parent.parent
        return statement is not None and statement.child_by_field_name("left") == parent != name

    def declared(self, name: Syntax) -> Binding | None:
        parent = name.parent
        if parent is None:
            return None
        if parent.type.endswith("parameter_declaration"):
            return Binding(None, [])
        statement = parent if parent.type in ("var_spec", "const_spec") else parent.parent
        if statement is parent:
            names, right = parent.children_by_field_name("name"), "value"
        elif statement is not None and any(child.type == ":=" for child in statement.children):
            names, right = operands(parent) if parent == statement.children[0] else [], "right"
        else:
            return None
        if name not in names:
            return None
        values = statement.child_by_field_name(right)
        is_single = values is not None and len(names) == 1 and values.type == "expression_list"
        value = self.read(operands(values)[0]) if values and is_single else None
        # A package's variable may be assigned in any of its files.
        is_local = self.scope_of(name) != self.root
        return Binding(value if is_local else None, [], is_local)
