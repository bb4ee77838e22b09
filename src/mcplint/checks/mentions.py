"""Lists the places in a file that use a name, with the definitions around each."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import astuple, replace

from mcplint.ir import nodes as n
from mcplint.ir.source import Source
from mcplint.languages.base import Declared


class Surroundings(Struct, frozen=True):
    """Where a node stands in its file."""

    funcs: tuple[n.Func, ...] = ()
    """The functions around it, outermost first."""
    cls: n.ClassDef | None = None
    variable: str = ""
    """The variable of the module or class whose value it is part of."""
    arms: tuple[tuple[n.If, bool], ...] = ()
    """The branches around it, inside the innermost function."""


class Mention(Struct, frozen=True):
    place: Surroundings
    is_member: bool
    call: int
    """The position of the call, if the name is called."""
    passed_to: int | None
    """Where its value goes: the position of the call that it is an argument of, or 0 for anywhere
    else. None if only its members are used, or if it is bound to the same name, as by an import."""


class Store(Struct, frozen=True):
    """A value that is given to a variable, a field or an entry of a record."""

    name: str
    value: n.Node
    at: int
    is_member: bool


class Mentions:
    def __init__(self, source: Source, types: Iterable[Declared] = ()) -> None:
        """`types` are those that the file declares outside its body."""
        self._source = source
        self.of: dict[str, list[Mention]] = {}
        self.stores: dict[str, list[Store]] = {}
        self.calls: dict[int, Surroundings] = {}
        parts = [part for found in types for owner, part in found.parts if owner is source]
        self._visit([source.body, parts], Surroundings())

    def _visit(
        self, node: object, place: Surroundings, call: int = 0, passed_to: int | None = 0
    ) -> None:
        if isinstance(node, list | tuple):
            for item in node:
                self._visit(item, place, 0, passed_to)
        elif name := name_of(node):
            is_member = isinstance(node, n.Attr | n.Link)
            self.of.setdefault(name, []).append(Mention(place, is_member, call, passed_to))
            self._visit(getattr(node, "obj", None), place, 0, None)
        elif type(node) is n.Call:
            self.calls[node.at] = place
            self._visit(node.func, place, node.at, None)
            self._visit([node.args, node.keywords, node.types], place, 0, node.at)
        elif type(node) is n.Assign and (name := name_of(node.target)):
            is_variable = type(node.target) is n.Name
            if type(node.target) is n.Name and not place.funcs:
                place = replace(place, variable=node.target.id)
            self._visit(None if is_variable else node.target, place, 0, None)
            self._store(Store(name, node.value, node.at, not is_variable), place)
        elif type(node) is n.Record:
            for key, value in node.entries:
                if type(key) is n.Const and type(key.value) is str:
                    self._store(Store(key.value, value, node.at, True), place)
                else:
                    self._visit([key, value], place)
        elif type(node) is n.If:
            self._visit(node.test, place)
            self._visit(node.then, replace(place, arms=(*place.arms, (node, True))))
            self._visit(node.orelse, replace(place, arms=(*place.arms, (node, False))))
        elif type(node) is n.Func:
            self._visit([node.decorators, [param.default for param in node.params]], place)
            self._visit(
                self._source.body_of(node), replace(place, funcs=(*place.funcs, node), arms=())
            )
        elif type(node) is n.ClassDef:
            self._visit([node.bases, node.decorators], place)
            self._visit([node.methods, node.body], replace(place, cls=node, variable=""))
        elif isinstance(node, n.Base):
            if type(node) is n.Import:
                self.calls.setdefault(node.at, place)
            self._visit(astuple(node), place)

    def _store(self, store: Store, place: Surroundings) -> None:
        self.stores.setdefault(store.name, []).append(store)
        self._visit(store.value, place, 0, None if name_of(store.value) == store.name else 0)


def name_of(node: object) -> str:
    """Give the name of a variable or a member as the source has it, or "" for another node."""
    if isinstance(node, n.Name | n.Free):
        return (node.id.partition("%")[0] or node.id).rpartition("::")[2]
    return node.name if isinstance(node, n.Attr | n.Link) else ""
