"""MCP101 to MCP105, MCP201 and MCP205: what else uses the protocol's streams."""

from __future__ import annotations

from collections.abc import Iterator

from mcplint.analysis.discovery.result import ServerRun
from mcplint.analysis.domain.reach import Chain
from mcplint.analysis.domain.summary import Effect
from mcplint.analysis.domain.values import text_of
from mcplint.checks import framing
from mcplint.checks.causes import Causes
from mcplint.checks.common import Draft, Origin, reason_for, steps_of
from mcplint.checks.prerequisites import always_runs

_RULES = {
    "write": ("MCP101", "writes to stdout, the JSON-RPC stream", "Write to stderr instead."),
    "sink": ("MCP102", "logs to stdout, the JSON-RPC stream", "Send the log to stderr."),
    "spawn": (
        "MCP103",
        "starts a child that inherits stdout, the JSON-RPC stream",
        "Capture the child's stdout, or send it to stderr.",
    ),
    "noise": ("MCP104", "prints to stdout, the JSON-RPC stream", "Turn that output off."),
    "redirect": (
        "MCP105",
        "is redirected while the server runs, so its replies never reach the client",
        "Remove the redirect, and send each stray write to stderr instead.",
    ),
    "read": (
        "MCP201",
        "reads stdin, and so eats the client's requests",
        "Take the answer as a tool argument, or ask the client by elicitation.",
    ),
    "feed": (
        "MCP205",
        "starts a child that inherits stdin, and can eat the client's requests",
        "Give the child an empty stdin.",
    ),
}


def check(server: ServerRun) -> list[Draft]:
    if server.transport != "stdio" or _is_for_people(server):
        return []
    drafts = list(_drafts(server))
    _fix_at_origins(server, drafts)
    return drafts


def _is_for_people(server: ServerRun) -> bool:
    """Tell whether a script always waits for an answer before it starts a server of another file.

    No client can get past that, so it is a menu or a wizard.
    """
    program = server.program
    if program.declared or (server.has_sdk and server.start[0].path == program.path):
        return False
    reads = (chain for chain in server.reach.effects if chain.effect.kind == "read")
    return not server.by_hand and any(always_runs(server, chain) for chain in reads)


def _fix_at_origins(server: ServerRun, drafts: list[Draft]) -> None:
    """Give each draft its origin, and the fix there if any write through it knows of one."""
    causes = Causes(server)
    writes = (chain for chain in server.reach.effects if chain.effect.kind == "write")
    wires = {causes.of(chain) for chain in writes if framing.carries_messages(server, chain)}
    fixes: dict[Origin, tuple[dict[str, str], str]] = {}
    for draft in (draft for draft in drafts if draft.site == draft.chain.step.site):
        origin = draft.origin = causes.of(draft.chain)
        recipe = draft.recipe or {}
        if origin is None or origin in wires:
            draft.origin = None
        elif draft.chain.effect.repair_at == origin.site:
            fixes[origin] = recipe, draft.advice
        elif own := _recipe_for_store(origin.stored, draft.chain.effect.name, recipe):
            fixes[origin] = own, f"Store `{own['value']}` in place of `{origin.stored}`."
    for draft in drafts:
        if draft.origin and draft.origin in fixes:
            (draft.recipe, draft.advice), draft.is_fixed_at_origin = fixes[draft.origin], True


def _recipe_for_store(stored: str, written: str, recipe: dict[str, str]) -> dict[str, str] | None:
    """Turn a call's recipe into one for the place that stored its object, or its function."""
    if stored and stored == recipe.get("stored"):
        value, imports = recipe["stored_value"], recipe.get("stored_import", "")
        return {"in_place_of": stored, "value": value, "import": imports}
    # The call's own recipe follows a variable, but not a field.
    if stored and stored in recipe.get("replace", "").split(",") and "." in written:
        return recipe | {"in_place_of": stored}
    return None


def _is_empty(effect: Effect) -> bool:
    """Tell whether a write has no text, as one that only waits for the stream to drain."""
    is_raw = effect.row and effect.row.stream == "callee" and effect.name.lower().endswith(".write")
    return bool(is_raw) and [*map(text_of, effect.data)] == [""]


def _drafts(server: ServerRun) -> Iterator[Draft]:
    for chain in server.reach.effects:
        effect, row = chain.effect, chain.effect.row
        if effect.kind not in _RULES or _is_empty(effect):
            continue
        if chain.step.site[0].path in server.installed:
            yield from _in_dependency(server, chain)
            continue
        if effect.kind == "write" and (faults := framing.judge(server, chain)) is not None:
            yield from faults
            continue
        rule, what, advice = _RULES[effect.kind]
        name = effect.name.replace("%stdout", "descriptor 1").replace("%iterate", "")
        draft = Draft(rule, chain.step.site, f"`{name}` {what}", advice, chain, reason_for(chain))
        draft.span = effect.span
        if row is not None and row.effect == effect.kind:
            draft.message = f"`{name}` {row.what}" if row.what else draft.message
            draft.advice, draft.recipe = row.advice or advice, row.fix
        if effect.kind == "write" and framing.carries_messages(server, chain):
            draft.recipe, draft.advice = (
                None,
                "Keep this write for messages, and send other text to stderr.",
            )
        yield draft


def _in_dependency(server: ServerRun, chain: Chain) -> Iterator[Draft]:
    """Report on the user's own import or call. Only what happens by default is worth a finding."""
    installed = server.installed
    links = chain.links()
    own = [link for link in links if link.step.site[0].path not in installed]
    if chain.effect.kind not in ("write", "sink", "noise") or chain.opt_ins or not own:
        return
    package = installed[chain.step.site[0].path].partition(".")[0]
    yield Draft(
        "MCP104",
        own[-1].step.site,
        f"`{package}` prints to stdout, the JSON-RPC stream",
        "Look for the package's quiet option, or point its output at stderr.",
        chain,
        reason_for(chain),
        steps=[*steps_of(chain), (chain.step.site, f"`{chain.effect.name}` writes to stdout")],
    )
