"""MCP202 and MCP204: how a hand-written loop treats bad bytes and unknown methods."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from mcplint.analysis.discovery.result import ServerRun
from mcplint.analysis.domain import flow, reach
from mcplint.analysis.domain.reach import Chain
from mcplint.analysis.domain.summary import LOOP, Summary
from mcplint.checks.common import Draft
from mcplint.ir import nodes as n
from mcplint.ir.traverse import descendants
from mcplint.models import Models

METHOD_NOT_FOUND = 32601


def _survives(chain: Chain, models: Models) -> bool:
    """Tell whether a decoding error is caught inside the loop, so that the loop goes on."""
    around = [name for link in chain.links() for name in link.step.catches]
    inside = around[around.index(LOOP) :] if LOOP in around else around
    if chain.effect.name.endswith("%iterate"):
        inside = inside if around.count(LOOP) > 1 else []
    return not {"*", *models.decoding_errors}.isdisjoint(inside)


def strict_decoding(server: ServerRun) -> Iterator[Draft]:
    for chain in server.reach.effects:
        effect, row = chain.effect, chain.effect.row
        strict = (effect.kind == "wire" and effect.detail) or (
            effect.kind == "decode" and flow.stdin_sites(effect.data)
        )
        if strict and row is not None and not _survives(chain, server.models):
            message = "One invalid byte on stdin raises here, and kills the server"
            advice = row.advice if effect.kind == "decode" or row.strict else ""
            decoder = effect.repair_at or chain.step.site
            yield Draft("MCP202", decoder, message, advice, chain, recipe=row.fix)


def _otherwise(body: Sequence[n.Node], tests: set[n.If]) -> list[n.Node] | None:
    """Give what runs, up to the end of the loop or function, when the tests all fail."""
    for index, node in enumerate(body):
        inner: list[n.Node] | None = None
        if node in tests and type(node) is n.If:
            inner = _unmatched(node, tests)
        elif any(child in tests for child in descendants(node)):
            for part in astuple(node):
                block = part if isinstance(part, list) else [part]
                if inner is None and all(isinstance(item, n.Base) for item in block):
                    inner = _otherwise(block, tests)
            if type(node) in (n.Return, n.Assign, n.Call) and inner:
                inner = [n.Return(inner[-1])]
            if type(node) is n.Loop and inner is not None:
                return [*inner, n.Jump("continue")]
        if inner is not None:
            rest = body[index + 1 :]
            return inner + (_otherwise(rest, tests) or [s for s in rest if not _is_case(s, tests)])
    return None


def _is_case(node: n.Node, tests: set[n.If]) -> bool:
    """Tell whether a statement is another test of the method against some name."""
    if type(node) is not n.If or node.orelse:
        return False
    found = [c for c in descendants(node.test) if type(c) is n.Const and isinstance(c.value, str)]
    return node in tests or (bool(found) and type(node.test) is not n.Not)


def _unmatched(node: n.If, tests: set[n.If]) -> list[n.Node]:
    if type(node.test) is n.Not:
        return list(node.then)
    while len(node.orelse) == 1 and type(inner := node.orelse[0]) is n.If:
        if not any(
            type(child) is n.Const and isinstance(child.value, str)
            for child in descendants(inner.test)
        ):
            break
        node = inner
    return list(node.orelse)


def _writes(summary: Summary) -> set[int]:
    """Find the calls in a run that write to stdout."""
    found = reach.leading_to(
        summary.steps, lambda step: step.effect and step.effect.kind == "write"
    )
    return {step.site[1] for step in summary.steps if step in found}


def _is_not_found(node: n.Base) -> bool:
    return type(node) is n.Const and node.value in (METHOD_NOT_FOUND, -METHOD_NOT_FOUND)


def _answers(body: list[n.Node], writes: set[int]) -> bool:
    for statement in body:
        for node in descendants(statement):
            value = node.value if isinstance(node, n.Return | n.Assign) else None
            if (
                type(node) is n.Throw
                or (type(node) is n.Call and node.at in writes)
                or _is_not_found(node)
                or (value is not None and type(value) is not n.Const)
            ):
                return True
        if type(statement) is n.Return or statement_continues(statement):
            return False
    return False


def statement_continues(statement: n.Node) -> bool:
    return type(statement) is n.Jump and statement.kind == "continue"


def unanswered(server: ServerRun) -> Iterator[Draft]:
    by_run: dict[Summary, list[Chain]] = {}
    for chain in server.reach.effects:
        if chain.effect.kind == "dispatch":
            by_run.setdefault(chain.summary, []).append(chain)
    silent = []
    for summary, chains in by_run.items():
        tests = {node for chain in chains if isinstance(node := chain.effect.detail, n.If)}
        source = summary.site[0]
        body = source.body_of(summary.func) if summary.func else source.body
        otherwise = _otherwise(body, tests)
        if any(_is_not_found(node) for node in descendants(otherwise or [])):
            return  # Any other test of the method is then no dispatch.
        if len(tests) > 1 and otherwise is not None and not _answers(otherwise, _writes(summary)):
            chained = [node for node in descendants(body) if type(node) is n.If]
            first = next(node for node in chained if node in tests)
            while outer := next((node for node in chained if node.orelse == [first]), None):
                first = outer
            silent.append(((source, first.at), chains[0]))
    for site, chain in silent:
        yield Draft(
            "MCP204",
            site,
            "A request for an unknown method gets no answer, which hangs `server/discover`",
            "Answer every other request with error -32601, Method not found.",
            chain,
        )
