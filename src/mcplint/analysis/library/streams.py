"""Where a write ends up.

A stream is a value: a descriptor, a name that is looked up at the time of the write, or project
code that was put in a stream's place. Such code is tried with unknown text. If it passes that on
only after testing it, it is a working filter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mcplint.analysis.domain import flow
from mcplint.analysis.domain.guards import ALWAYS, OPT_IN, SHIELDED, UNSURE, Guard, common, conjoin
from mcplint.analysis.domain.summary import Summary
from mcplint.analysis.domain.values import (
    NONE,
    Atom,
    Closure,
    Const,
    Obj,
    Site,
    Unknown,
    Value,
    atoms,
)
from mcplint.analysis.evaluator import calls, conditions, external, members
from mcplint.analysis.evaluator.walk import Walk

WIRE = "wire"
"""A duplicate of descriptor 1, which later changes to that descriptor do not touch."""
DESCRIPTOR, SHIELD = "%stdout", "%shield"
"""Slots: what descriptor 1 has been pointed at, and whether the SDK diverts it."""


def shield(w: Walk) -> Guard:
    value = w.read(w.slot(SHIELD))
    return SHIELDED if value and conditions.test(w, value)[1] is None else ALWAYS


def _ends(w: Walk, stream: Value, direct: bool, hops: int = 0) -> Iterator[tuple[Atom, Guard]]:
    """Follow a stream to constants, project code or unknowns. `direct` is a child's view."""
    for atom, guard in conditions.possible(w, stream):
        onward: Value | None = None
        if type(atom) is Const and type(atom.value) is str and atom.value[:1] == "@":
            onward = (
                external.dotted(w, atom.value[1:])
                if atom.value[1] != "%"
                else w.slot(atom.value[1:]).value
            )
        elif type(atom) is Unknown:
            patch = None if direct or not atom.is_named else w.heap.slots.get(f"{atom.path}.write")
            onward = (w.read(patch) if patch else None) or atom.stream
        elif type(atom) is Obj and (part := atom.cells.get("%outside")):
            onward = part.value if getattr(part.value, "stream", None) else None
        if onward is None or hops > w.limits.stream_hops:
            yield atom, guard
        else:
            yield from ((end, conjoin(guard, g)) for end, g in _ends(w, onward, direct, hops + 1))


def leak(
    w: Walk, stream: Value | None, site: Site, direct: bool = False, filtered: bool = False
) -> Guard | None:
    """Give the guard under which a write reaches the protocol, or None if it cannot.

    With `filtered`, it counts even if a filter decides.
    """
    found: list[Guard] = []
    for end, guard in _ends(w, stream, direct) if stream else ():
        onward: Guard | None = None
        if type(end) is Const and end.value == WIRE:
            onward = ALWAYS
        elif (
            type(end) is Const
            and end.value is not True
            and (end.value == 1 or end.value in w.models.stdout)
        ):
            moved = w.read(w.slot(DESCRIPTOR))
            onward = shield(w) if moved is None else _moved(w, moved)
        elif type(end) in (Closure, Obj) and not direct:
            onward = _forwarded(w, end, site, filtered)
        if onward is not None:
            found.append(conjoin(guard, onward))
    return common(found) if found else None


def _moved(w: Walk, target: Value) -> Guard | None:
    kept = [
        g
        for end, g in _ends(w, target, True)
        if type(end) is Const and end.value in (WIRE, 1, None)
    ]
    return common(kept) if kept else None


def is_stdin(w: Walk, stream: Value | None) -> bool:
    return stream is not None and any(
        type(end) is Const and end.value == 0 and end.value is not False
        for end, _ in _ends(w, stream, True)
    )


def is_known(w: Walk, stream: Value | None) -> bool:
    """Tell whether a value is a stream at all."""
    return stream is not None and any(type(end) is not Unknown for end, _ in _ends(w, stream, True))


def destination(w: Walk, stream: Value | None) -> str:
    """Tell whether text ends on a `console` or in a `file`, not in a buffer or an unknown."""
    found = ""
    for end, _ in _ends(w, stream, True) if stream else ():
        if type(end) is Unknown or (type(end) is Const and end.value in (0, None, "nowhere")):
            continue
        if type(end) is not Const and not w.heap.redirects:
            continue  # The project's own writer is a console only in a standard stream's place.
        if type(end) is not Const or end.value in (1, 2, WIRE) or end.value in w.models.stdout:
            return "console"
        found = "file"
    return found


def diverted(w: Walk, stream: Value, site: Site) -> Guard | None:
    """Give the guard under which the protocol's own messages go astray."""
    ends = list(_ends(w, stream, False))
    found = [
        guard
        for end, guard in ends
        if type(end) is not Unknown
        and end is not NONE
        and leak(w, end, site, filtered=True) is None
    ]
    if len(found) < len(ends):  # It may have been put back, under a test that cannot be followed.
        usual = all(OPT_IN in guard or guard in found for _, guard in ends)
        found = [guard for guard in found if usual or OPT_IN in guard]
    return common(found) if found else None


def _forwarded(w: Walk, target: Atom, site: Site, filtered: bool) -> Guard | None:
    writers: Sequence[Value] = [target]
    if type(target) is Obj:
        found = [members.get(w, target, name) for name in w.semantics.writers]
        writers = [atom for value in found for atom in atoms(value) if type(atom) is Closure]
    if not w.host.tests_filters:
        return None
    summary, testing = w.frame.summary, w.testing_filter
    count, affects_streams = len(summary.steps), summary.affects_streams
    with w.speculate():
        w.testing_filter = w.served = True
        w.guard = ALWAYS
        for writer in writers:
            calls.call(w, writer, calls.Call(site, [Unknown()], {}))
    passing = [g for g in _passing(summary, count) if filtered or UNSURE not in g]
    del summary.steps[count:]
    w.testing_filter, summary.affects_streams = testing, affects_streams
    return common(passing) if passing else None


def _passing(summary: Summary, first: int) -> list[Guard]:
    """Give the guards under which the steps from `first` on write something other than messages."""
    found: list[Guard] = []
    pending = [(step, ALWAYS) for step in summary.steps[first:]]
    seen: set[tuple[Summary, frozenset[int]]] = set()
    while pending:
        step, outer = pending.pop()
        guard = conjoin(outer, step.guard)
        if step.effect is not None and step.effect.kind == "write":
            texts = [text for data in step.effect.data[:1] for text in flow.renderings(data)]
            if not texts or not all(text and flow.is_message(text[0], False) for text in texts):
                found.append(guard)
        elif step.callee is not None:
            key = step.callee, frozenset(guard.keys() & {OPT_IN, UNSURE})
            if key not in seen:
                seen.add(key)
                pending += ((inner, guard) for inner in step.callee.steps)
    return found
