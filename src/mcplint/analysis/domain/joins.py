"""Joins values. A narrow choice keeps the guard of each atom, and a wide one pools its data."""

from __future__ import annotations

from collections.abc import Iterable
from operator import itemgetter

from msgspec.structs import replace

from mcplint.analysis.domain.guards import (
    ALWAYS,
    OPT_IN,
    Guard,
    common,
    conjoin,
    only_opt_in,
    weaken,
)
from mcplint.analysis.domain.limits import Limits, current_limits
from mcplint.analysis.domain.values import (
    MERGED,
    NONE,
    POOL,
    RESULT,
    UNKNOWN,
    Atom,
    Cell,
    Choice,
    Const,
    Obj,
    Unknown,
    Value,
    by_signature,
    has_behaviour,
    merged,
    options,
    signature,
)


def _pooled(first: Unknown, other: Unknown) -> Unknown:
    """Give an unknown that behaves as `first` and has the data of both."""
    if other is first or other is UNKNOWN:
        return first
    if first is UNKNOWN:
        return other
    pool = replace(
        first, origin=POOL, base=None, member="", inputs=[first, other], mark="", edges=None
    )
    pool.type, pool.held = first.type or other.type, None
    return pool


def choose(alternatives: Iterable[tuple[Value, Guard]], key: int = 0) -> Value:
    """Make one value of several, each of which arises under its guard."""
    pairs = list(alternatives)
    wide, width = None, current_limits().wide_choice
    for value, guard in pairs:
        if type(value) is Choice and len(value.options) > width and OPT_IN not in guard:
            wide, width = value, len(value.options)
    if wide is None:
        return _merge(pairs, key)
    # A table is joined many times and seldom grows, so only what is new is looked at.
    known = by_signature(wide)
    is_plain = not any(map(itemgetter(1), wide.options))
    fresh = [
        (atom, inner | only_opt_in(own))
        for value, own in pairs
        if value is not wide and not (is_plain and by_signature(value).keys() <= known.keys())
        for mark, (atom, inner) in by_signature(value).items()
        if mark not in known or OPT_IN in known[mark][1]
    ]
    return widen(wide, _merge(fresh)) if fresh else wide


def _merge(alternatives: Iterable[tuple[Value, Guard]], key: int = 0) -> Value:
    kinds: dict[object, tuple[Atom, Guard]] = {}
    inexact = False
    for value, outer in alternatives:
        inexact = inexact or (type(value) is Choice and value.mark == MERGED)
        for atom, inner in options(value):
            guard = conjoin(inner, outer) if inner else outer
            mark = signature(atom)
            seen = kinds.get(mark)
            if seen is None:
                kinds[mark] = atom, guard
                continue
            first, other = seen
            if type(first) is Unknown and type(atom) is Unknown and not first.is_named:
                first = _pooled(first, atom)
            kinds[mark] = first, guard and other and common((other, guard))
    found = list(kinds.values())
    limits = current_limits()
    if len(found) > limits.guarded_options:
        found = _coarsened(_unified(found) if len(found) > limits.wide_choice else found, limits)
    if len(found) == 1:
        return merged(found[0][0]) if inexact else found[0][0]
    most = limits.guard_subjects
    found = [(atom, guard if len(guard) <= most else weaken(guard)) for atom, guard in found]
    return Choice(found, key, MERGED if inexact else "") if found else UNKNOWN


def _is_data(value: Value) -> bool:
    if type(value) is Choice:
        return all(_is_data(atom) for atom, _ in value.options)
    return (
        type(value) is not Const
        and not has_behaviour(value)
        and not (type(value) is Unknown and (value.is_named or value.role))
    )


def _is_plain_container(atom: Atom) -> bool:
    """Tell whether an atom is a list or record of objects, with no function of its own."""
    return type(atom) is Obj and atom.has_behaviour and not atom.functions and not atom.cls


def _chain_end(atom: Atom) -> object:
    if type(atom) is not Unknown or atom.stream or atom.wraps or atom.role or atom.partial:
        return None
    steps = atom.path.partition("(")[2].split(".")
    return atom.owner and len(steps) > 2 and (atom.owner, steps[-1])


def _absorb(cell: Cell, value: Value) -> None:
    """Add to a cell. It is empty meanwhile, so that a container which holds itself ends."""
    old, cell.value = cell.value, None
    joined = widen(old, value)
    index = by_signature(cell.value or joined) | by_signature(joined)
    cell.value = Choice(list(index.values())) if len(index) > len(options(joined)) else joined


def _unified(found: list[tuple[Atom, Guard]]) -> list[tuple[Atom, Guard]]:
    """Make one of the plain containers that one place has made, which share cells from now on,
    and one of the chains of members that end alike on one outside object."""
    first: dict[object, Obj] = {}
    ends: dict[object, Atom] = {}
    kept = []
    for atom, guard in found:
        if (end := _chain_end(atom)) and ends.setdefault(end, atom) is not atom:
            continue
        if type(atom) is Obj and atom.site is not None and _is_plain_container(atom):
            whole = first.setdefault((atom.kind, atom.site), atom)
            if whole is not atom:
                cells, atom.cells = atom.cells, whole.cells
                atom.many = whole.many = True
                atom.code = whole.code = atom.code or whole.code
                for name, cell in list(cells.items()) if cells is not whole.cells else ():
                    own = whole.cells.setdefault(name, cell)
                    if cell.value and own is not cell:
                        _absorb(own, cell.value)
                continue
        kept.append((atom, guard))
    return kept


def _is_derived(unknown: Unknown) -> bool:
    """Tell whether an unknown is what outside code gave, or a part of that."""
    return unknown.origin is RESULT or ("(" in unknown.path and not unknown.role)


def _coarsened(found: list[tuple[Atom, Guard]], limits: Limits) -> list[tuple[Atom, Guard]]:
    """Pool the data of a wide choice into one unknown, and keep only opt-ins of its guards."""
    kinds: dict[object, list[Atom]] = {}
    for atom, _ in found:
        if (type(atom) is Const and atom is not NONE) or _is_data(atom):
            kinds.setdefault(type(atom), []).append(atom)
        elif type(atom) is Unknown and _is_derived(atom) and not has_behaviour(atom):
            kinds.setdefault(RESULT, []).append(atom)
    apart: dict[object, int] = {
        Unknown: 1,
        Obj: limits.pooled_objects,
        RESULT: limits.pooled_objects,
        Const: limits.pooled_constants,
    }
    pool = [atom for kind, each in kinds.items() if len(each) > apart[kind] for atom in each]
    gone = set(pool)
    kept = [(atom, only_opt_in(guard)) for atom, guard in found if atom not in gone]
    typed = next((atom.type for atom in pool if type(atom) is Unknown and atom.type), None)
    wide = Unknown(origin=POOL, inputs=pool, type=typed, mark=MERGED)
    return [*kept, (wide, ALWAYS)] if pool else kept


def union(values: Iterable[Value]) -> Value:
    return choose((value, ALWAYS) for value in values)


def under(value: Value, guard: Guard) -> Value:
    """Give a value that arises only under the opt-in that a guard needs, if any."""
    if OPT_IN not in guard:
        return value
    return Choice([(atom, own | only_opt_in(guard)) for atom, own in options(value)])


def widen(old: Value | None, new: Value) -> Value:
    """Join two values, giving `old` itself when `new` adds no behaviour, so that walks settle."""
    if old is None or old is new:
        return new
    known = by_signature(old)
    pool = known.get(None, (None,))[0]
    if (
        type(pool) is Unknown
        and pool.origin is POOL
        and type(pool.inputs) is list
        and _is_data(new)
    ):
        pool.inputs.append(new)
        return old
    fresh = []
    for mark, (atom, guard) in by_signature(new).items():
        seen = known.get(mark)
        if seen is not None and seen[0] is atom and seen[1] is guard:
            continue
        if seen is None or (OPT_IN in seen[1] and OPT_IN not in guard):
            fresh.append((atom, guard))
        elif type(atom) is Unknown and type(pool := seen[0]) is Unknown and pool is not atom:
            if pool.origin is POOL and type(pool.inputs) is list:
                pool.inputs.append(atom)
            elif atom is not UNKNOWN and not pool.is_named:
                fresh.append((atom, guard))
    if not fresh:
        return old
    added = {signature(atom): (atom, only_opt_in(guard)) for atom, guard in fresh}
    is_wide = len(known) > current_limits().guarded_options
    is_apart = all(
        has_behaviour(a) and not (_is_plain_container(a) or _chain_end(a)) for a, _ in fresh
    )
    if is_wide and is_apart and known.keys().isdisjoint(added):
        return Choice([*options(old), *added.values()], index=known | added)  # Nothing to pool.
    return _merge([*options(old), *fresh])
