"""MCP301 and MCP302: request data and credentials that reach a log.

`logs` finds where data is handed to a log, a search goes back from there, and `credentials`,
`payloads` and `results` say which of the values that it meets are sources.
"""

from __future__ import annotations

from collections.abc import Iterator

from mcplint.analysis.discovery.result import ServerRun
from mcplint.analysis.domain.limits import current_limits
from mcplint.analysis.domain.opt_ins import spelled
from mcplint.analysis.domain.taint import Tracer, Visit
from mcplint.analysis.domain.values import MERGED
from mcplint.checks.common import Draft, opt_in_reason
from mcplint.checks.data_trace import Source, steps_from
from mcplint.checks.leaks.credentials import Credentials
from mcplint.checks.leaks.logs import Logs, Use
from mcplint.checks.leaks.payloads import Payloads
from mcplint.checks.leaks.results import Results

_ADVICE = {
    "MCP301": "Log counts and ids instead: the client keeps a server's logs.",
    "MCP302": "Log whether it is set, its length, or its last four characters.",
}


def check(server: ServerRun) -> Iterator[Draft]:
    tracer = Tracer(server.reach.summaries, server.semantics.text_hides_fields)
    logs = Logs(server)
    credentials, payloads = Credentials(server, tracer), Payloads(server, tracer)
    results = Results(server, tracer)
    searched: dict[object, set[object]] = {}
    limits, cut_short = current_limits(), 0
    for use in logs:
        # A wrapper has many runs, and one place in it need not follow the same data twice.
        place = use.site, use.debug, bool(use.needs)
        barren = searched.setdefault(place if use.is_wrapper else None, set())
        seen: set[object] = set()
        found: dict[str, tuple[Visit, Source]] = {}
        for visit in tracer.search(use.data, use.is_from_caller, seen, barren):
            if use.is_from_caller(visit):
                logs.move(use, visit)
            elif use.around.rules_out(visit.value, use.chain.step.guard):
                continue
            elif source := credentials.source(visit, use.around):
                found.setdefault("MCP302", (visit, source))
            elif _is_every_entry(use, visit):
                logs.spread(use, visit)
            elif use.is_in_logger or use.only_secrets or logs.follow_query(use, visit):
                continue
            elif source := payloads.source(visit, use.around) or results.source(visit, use.around):
                found.setdefault("MCP301", (visit, source))
        cut_short += len(seen) >= limits.search_size
        is_settled = len(seen) < limits.search_size or cut_short > limits.long_searches
        in_vain = is_settled and not (found or use.around.was_read)
        if use.is_wrapper or in_vain:
            barren |= seen
        for rule, (visit, source) in found.items():
            yield _draft(server, rule, use, visit, source)


def _is_every_entry(use: Use, visit: Visit) -> bool:
    value, around = visit.value, use.around
    return getattr(value, "mark", "") == MERGED and around.is_entry(value) and not around.selects


def _draft(server: ServerRun, rule: str, use: Use, visit: Visit, source: Source) -> Draft:
    reason = ""
    if rule == "MCP301":
        caller = server.reach.summaries[use.run]
        needs = [*use.needs, *(caller.opt_ins if caller else ())]
        setting = opt_in_reason(spelled(name, use.chain) for name in needs)
        reason = "at debug level" if use.debug else setting
    message = f"`{use.around.callee or use.name}` logs {source.what}"
    steps = steps_from(source, visit)
    return Draft(rule, use.site, message, _ADVICE[rule], use.chain, reason, steps=steps)
