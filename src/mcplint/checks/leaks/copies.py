"""Records that a loop or a masking function fills with some of the entries of another."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from mcplint.analysis.discovery.result import ServerRun
from mcplint.analysis.domain.arms import atomic, is_selective, spelling, under_tests
from mcplint.analysis.domain.secrets import is_masking_name
from mcplint.analysis.domain.values import RETURNED, Obj, Unknown, Value, atoms
from mcplint.ir import nodes as n
from mcplint.ir.source import Source
from mcplint.ir.traverse import descendants


class Kept(IntEnum):
    """Which entries of another record a record has been given."""

    NO_COPY = 0
    ALL = 1
    MOST = 2
    """All but those that a test singles out."""
    FEW = 3
    """Only those that a test singles out."""
    MASKED = 4
    """It is made by a function that is named for masking."""


def _filled(loop: n.Loop) -> Iterator[tuple[str, Kept]]:
    """Name the variables that a loop stores in under computed keys."""
    nodes = list(under_tests(loop.body))
    selects = any(type(node) is n.If and is_selective(node.test) for node, _ in nodes)
    for node, tests in nodes:
        entry = node.target if type(node) is n.Assign else None
        if type(entry) is n.Index and type(entry.key) is not n.Const:
            parts = (part for test in tests for part in atomic(*test))
            picks = any(holds and is_selective(test) for test, holds in parts)
            yield spelling(entry.obj), Kept.FEW if picks else Kept.MOST if selects else Kept.ALL


class Copies:
    def __init__(self, server: ServerRun) -> None:
        self._functions = server.functions
        self._found: dict[Source, dict[int, Kept]] = {}

    def _scan(self, source: Source, body: list[n.Node]) -> Iterator[tuple[int, Kept]]:
        made: dict[str, int] = {}
        filled: dict[str, Kept] = {}
        for node in descendants(body, False):
            if type(node) is n.Assign and isinstance(node.value, n.Record | n.Call):
                made[spelling(node.target)] = node.value.at
            elif type(node) is n.Loop:
                filled |= (found := dict(_filled(node)))
                yield from ((made[name], kept) for name, kept in found.items() if name in made)
            elif type(node) is n.Call and node.args and spelling(node.args[0]) in filled:
                yield node.at, filled[spelling(node.args[0])]  # It may be copied once more.
            elif type(node) is n.Func and node in self._functions:
                inner = source.body_of(node)
                if is_masking_name(node.name):
                    makers = (x for x in descendants(inner) if isinstance(x, n.Record | n.Call))
                    yield from ((maker.at, Kept.MASKED) for maker in makers)
                else:
                    yield from self._scan(source, inner)

    def is_masked(self, value: Value) -> bool:
        """Tell whether a value may be a masked copy. The original then only stands in for one."""
        names = (x.name for x in atoms(value) if type(x) is Unknown and x.origin is RETURNED)
        return any(map(is_masking_name, names)) or Kept.MASKED in map(self.kept, atoms(value))

    def kept(self, value: Value) -> Kept:
        if type(value) is not Obj or value.kind != "record" or value.site is None:
            return Kept.NO_COPY
        source, at = value.site
        if source not in self._found:
            self._found[source] = dict(sorted(self._scan(source, source.body), reverse=True))
        return self._found[source].get(at, Kept.NO_COPY)
