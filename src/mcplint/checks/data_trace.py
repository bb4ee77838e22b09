"""Tells the way of data from its source to where it is used."""

from __future__ import annotations

from collections.abc import Iterator

from mcplint.analysis.domain.values import RETURNED, Choice, Identity, Obj, Site, Unknown
from mcplint.analysis.domain.visits import Visit
from mcplint.checks.common import MAX_TRACE
from mcplint.ir.nodes import CONSTRUCTOR


class Source(Identity):
    what: str
    site: Site | None


def _function(name: str) -> str:
    if name[:1] == "%":
        return "the constructor" if name == CONSTRUCTOR else "a function"
    return f"`{name}`" if name else "a function"


def _steps(visit: Visit) -> Iterator[tuple[Site, str]]:
    value, previous = visit.value, visit.previous
    if type(value) is Unknown and value.origin is RETURNED and value.site:
        yield value.site, f"is returned by {_function(value.name)}"
    is_parameter = type(value) is Unknown and value.edges is not None
    if isinstance(value, Unknown | Choice) and value.held and value.held[1][1] and not is_parameter:
        yield value.held[1], f"is held in `{value.held[0]}`"
    if previous is None:
        return
    into = previous.value
    if visit.edge is not None:
        name = into.held[0] if type(into) is Unknown and into.edges and into.held else ""
        name = name or (previous.run.parameters.get(into, "") if previous.run else "")
        parameter = f" as `{name.partition('%')[0]}`" if name[:1] not in ("", "%") else ""
        yield visit.edge.site, f"is passed to {_function(visit.edge.callee)}{parameter}"
    elif type(into) is Obj and into.site and into.site[1] and not previous.members:
        under = f" under `{visit.key}`" if into.kind != "list" and visit.key.isidentifier() else ""
        yield into.site, f"is put in {'a list' if into.kind == 'list' else 'an object'}{under}"


def steps_from(source: Source, visit: Visit) -> list[tuple[Site, str]]:
    steps = [step for each in visit.way() for step in _steps(each) if step[0] != source.site]
    steps = list(dict.fromkeys(steps))
    start = source.site or (steps.pop(0)[0] if steps else None)
    first = [(start, f"the source of {source.what}")] if start else []
    return first + steps[1 - MAX_TRACE :]
