"""Gathers what a person reads as one thing: findings of one cause, and a server's transports."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from mcplint.findings import Finding, Server

_Item = TypeVar("_Item")
_CALL = re.compile(r"^`[\w.#$]+` ")
"""How a message names the call, which is all that `console.log` and `console.info` differ in."""
_MANY = 3
"""Fewer findings of one kind are worth showing each chain."""


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    """Group in the order of each group's first item."""
    groups: dict[Hashable, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def entries(findings: list[Finding]) -> list[list[Finding]]:
    """Give the findings of each entry of the text report, the gravest first."""
    alike = {id(f): len(group) for group in grouped(findings, _kind) for f in group}

    def key(finding: Finding) -> Hashable:
        is_alone = finding.trace and not finding.cause and alike[id(finding)] < _MANY
        return _kind(finding), finding.trace if is_alone else ()

    return [sorted(group, key=lambda f: f.severity != "error") for group in grouped(findings, key)]


def _kind(finding: Finding) -> Hashable:
    if finding.cause:
        return finding.cause.span
    said = _CALL.sub("", finding.message)
    return finding.rule, finding.severity, said, finding.advice


def servers(rows: list[Server]) -> list[list[Server]]:
    """Give the transports of each server."""
    return grouped(rows, lambda row: row.program)
