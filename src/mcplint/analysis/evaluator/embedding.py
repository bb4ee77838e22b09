"""Members that an instance has through the fields that its class embeds."""

from __future__ import annotations

from mcplint.analysis.domain.joins import choose, union
from mcplint.analysis.domain.values import Choice, Class, Obj, Unknown, Value
from mcplint.analysis.evaluator import classes, conditions, declared_types, members
from mcplint.analysis.evaluator.walk import Walk

Route = tuple[str, ...]
"""The embedded fields that lead from an instance to the holder of a member."""


def _routes(w: Walk, cls: Class, name: str) -> list[Route]:
    """Find the nearest class that has a member, or else the outside types, as any of them may."""
    outside: list[Route] = []
    pending: list[tuple[Class, Route]] = [(cls, ())]
    for current, route in pending:
        if classes.has_member(current, name):
            return [route]
        for field in current.scopes[0][0].embedded:
            typed = current.fields[field]
            inner = declared_types.resolve(w, typed) if typed else None
            if type(inner) is not Class or inner.outside:
                outside.append((*route, field))
            if type(inner) is Class and all(inner is not met for met, _ in pending):
                pending.append((inner, (*route, field)))
    return outside


def may_have(w: Walk, cls: Class, name: str) -> bool:
    return bool(_routes(w, cls, name))


def holder(w: Walk, value: Value, name: str) -> Value:
    """Give the value itself, or the embedded one from which it has a member."""
    if type(value) is Choice:
        options = conditions.possible(w, value)
        found = [(holder(w, atom, name), guard) for atom, guard in options]
        is_same = all(new[0] is old[0] for new, old in zip(found, options, strict=True))
        return value if is_same else choose(found)
    cls: Value | None = value.cls if type(value) is Obj else None
    if type(value) is Unknown and value.type is not None:
        cls = declared_types.resolve(w, value.type)
    if type(cls) is not Class or not cls.scopes[0][0].embedded:
        return value
    holders = []
    for route in _routes(w, cls, name):
        inner: Value = value
        for field in route:
            inner = members.get(w, inner, field)
        holders.append(inner)
    return union(holders) if holders else value
