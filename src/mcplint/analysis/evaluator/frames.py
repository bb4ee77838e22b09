"""Turns the evaluation of a body into a summary, and applies a summary to its caller."""

from __future__ import annotations

from mcplint.analysis.domain.guards import ALWAYS, OPT_IN, UNSURE, conjoin, without
from mcplint.analysis.domain.guesses import Guess
from mcplint.analysis.domain.summary import Label, Summary
from mcplint.analysis.domain.values import NONE, Cell, Obj, Site, Value
from mcplint.analysis.evaluator.paths import Frame
from mcplint.analysis.evaluator.walk import Walk


def begin(
    w: Walk, summary: Summary, identity: int, made: dict[object, Obj], distance: int
) -> Frame:
    source = summary.site[0]
    if source.path not in w.coverage.sources:
        w.coverage.sources[source.path] = source
        w.host.file_entered(source.path)
    fork = w.fork()
    frame = w.frame = Frame(
        summary, fork, w.clock, identity, made, w.frame, w.frame.depth + 1, distance
    )
    summary.cost = w.calls
    w.guard, w.last = ALWAYS, ()
    w.evaluations += 1
    return frame


def finish(w: Walk, frame: Frame) -> None:
    """Complete the summary and put the caller's state back as it was."""
    summary, fork, born = frame.summary, frame.fork, frame.born
    summary.result = NONE
    if frame.exits:
        thrown = [path for path in frame.exits if path.kind == "throw"]
        if thrown:
            summary.throws = tuple(dict.fromkeys(step for path in thrown for step in path.last))
        returned = [path for path in frame.exits if path.kind != "throw"]
        w.arm(fork, returned)
        if any(path.kind == "fail" for path in returned):
            lasts = (path.last for path in returned if path.kind != "fail")
            summary.succeeds = tuple(dict.fromkeys(step for last in lasts for step in last))
        summary.result = w.resume(returned, ALWAYS, None)
    if w.alive:
        summary.returns, summary.returns_serving = w.last, w.served
        if w.guard and not fork.served:
            summary.guard = without(w.guard, OPT_IN, UNSURE)
    w.host.frame_ended(frame)
    if frame.yields is not None:
        summary.result = frame.yields
    entries = w.trail[fork.trail :]
    reads: dict[Cell, Value | None] = {}
    for earlier in (summary.reads, *reversed(frame.reads.values())):  # The first read counts.
        reads |= earlier
    summary.reads = {cell: value for cell, value in reads.items() if cell.born < born}
    # The run's own objects keep what was written to them; older cells go back until it is applied.
    for cell, old in reversed(entries):
        if cell.born < born:
            summary.writes.setdefault(cell, cell.value)
            cell.value = old
    for cell in frame.overwritten & summary.reads.keys():
        summary.reads[cell] = cell.value  # It may have read what it wrote, which is no input.
    del w.trail[fork.trail :]
    w.rewind(fork)
    w.tick = fork.outer
    summary.cost = w.calls - summary.cost
    w.calls -= summary.cost
    assert frame.caller is not None
    w.frame = frame.caller


def apply(
    w: Walk, summary: Summary, site: Site, label: Label | None = None, guess: Guess | None = None
) -> None:
    caller = w.frame.summary
    w.calls += min(summary.cost, 1000)
    if summary.reads:
        if caller.reads:
            w.frame.reads[id(caller.reads)], caller.reads = caller.reads, {}
        w.frame.reads[id(summary.reads)] = summary.reads
    for cell, value in summary.writes.items():
        w.write(cell, value)
    caller.affects_streams = caller.affects_streams or summary.affects_streams
    caller.passes_data = caller.passes_data or summary.passes_data
    if summary.throws is not None and not w.served and (summary.throws or summary.returns is None):
        last = w.last
        step = w.step(site)
        step.callee, step.throws, step.guess = summary, True, guess
        w.leave("throw")
        w.alive, w.last = True, last
    if summary.steps or summary in w.revisable:  # A revision may add some.
        step = w.step(site)
        step.callee, step.serves, step.label, step.guess = summary, summary.serves, label, guess
    if summary.serves:
        caller.serves = True
    if w.served:
        return  # A handler goes on: that a callee never returns is more often our mistake.
    if summary.returns is None:
        w.alive = False
    elif summary.guard:
        w.guard = conjoin(w.guard, summary.guard)
    w.served = summary.returns_serving
