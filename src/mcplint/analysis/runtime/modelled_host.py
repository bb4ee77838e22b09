"""The host under which outside code does what the models say."""

from __future__ import annotations

from abc import ABC
from collections.abc import Callable, Sequence

from mcplint.analysis.domain.values import Site, Unknown, Value
from mcplint.analysis.evaluator.calls import Call
from mcplint.analysis.evaluator.conditions import EITHER, Outcomes
from mcplint.analysis.evaluator.paths import Frame
from mcplint.analysis.runtime import apply_rows, callbacks, event_loop
from mcplint.analysis.runtime.process import Process, Purpose
from mcplint.ir import nodes as n
from mcplint.ir.traverse import descendants
from mcplint.models.schema import Row


class ModelledHost(Purpose, ABC):
    walk: Process

    def __init__(self, progress: Callable[[str], None] | None) -> None:
        self._progress = progress
        self.costly = []

    def call_external(self, rows: Sequence[Row], callee: Unknown, call: Call) -> Value:
        return apply_rows.apply(self.walk, rows, callee, call)

    def schedule(self, target: Value, row: Row, site: Site, group: str, lasting: bool) -> None:
        callbacks.register(self.walk, target, row, site, group, lasting)

    def postpone(self, target: Value, site: Site) -> None:
        callbacks.postpone(self.walk, target, site)

    def file_entered(self, path: str) -> None:
        if self._progress:
            self._progress(path)

    def frame_ended(self, frame: Frame) -> None:
        w = self.walk
        if frame in w.serving.later:
            w.alive = w.served = True
            event_loop.run_later(w, frame)

    def branching(self, node: n.If, outcomes: Outcomes) -> Outcomes:
        w = self.walk
        doubted = w.plan.take_both_arms and not w.served and None in outcomes
        if doubted and not any(type(part) is n.IsMain for part in descendants(node.test)):
            return EITHER
        return outcomes
