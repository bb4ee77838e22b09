"""The probe beside the official clients, on every flaw and both transports.

Where a client refuses a server, the probe reports. Where all work, it gives an error only for stray
output or for the breach of a MUST, which is then named here.
"""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sdks
from probe_servers import serving
from programs import flawed

from mcplint.probe import Call, Plan, Target, probe

PROGRAMS = Path(flawed.__file__).parent

# Each flaw with the rule and some words of its one finding, if it has one.
ANYWHERE = {
    "sound": "",
    "dual": "",
    "modern": "",
    "oldest": "",
    "extension": "",
    "empty-cursor": "",
    "log": "",
    "null-inside": "",
    "modern-again": "",
    "sound-pattern": "",
    "loose-time": "",
    "wrapped-image": "",
    "falsy-id": "MCP504 whose id is 0",
    "needs-params": "MCP506 answers tools/list with error -32601",
    "extra-member": "MCP506 it has `took`",
    "null-error": "MCP506 either a result or an error",
    "undeclared": "MCP506 does not declare them",
    "data-url": "MCP506 is not base64",
    "no-info": "MCP506 `serverInfo` is missing",
    "dual-no-info": "MCP506 `serverInfo` is missing",
    "no-capabilities": "MCP506 `capabilities` is missing",
    "number-version": "MCP506 `serverInfo.version` should be a valid string",
    "no-such-version": "MCP506 '1.0', which is no version",
    "list-error": "MCP506 declares tools, and answers tools/list with error -32601",
    "no-tools": "MCP506 `tools` is missing",
    "null-cursor": "MCP506 `nextCursor` is null",
    "endless": "MCP506 repeats a cursor",
    "null-description": "MCP506 `description` is null",
    "untyped-output": "MCP506 `outputSchema.type` is missing",
    "text-content": "MCP506 `content` should be a valid array",
    "no-text": "MCP506 `content[0].text` is missing",
    "text-flag": "MCP506 `isError` should be a valid boolean",
    "null-structure": "MCP506 `structuredContent` is null",
    "no-such-level": "MCP506 `params.level` has a value",
    "progress": "MCP506 Nobody asked for notifications/progress",
    "modern-log": "MCP506 Nobody asked for notifications/message",
    "modern-bare": "MCP506 `cacheScope` is missing",
    "modern-text-content": "MCP506 `content` should be a valid array",
    "unstructured": "MCP507 no structuredContent",
    "local-time": "MCP507 breaks `format`",
    "relative-uri": "MCP507 breaks `format`",
    "old-dialect": "MCP402 draft-04",
    "bare-nullable": "MCP402 `nullable` without `type`",
    "python-pattern": "MCP402 `(?P` in a pattern",
    "needless-escape": r"MCP402 `\_` in a pattern",
    "twins": "MCP402 Two tools are named",
    "no-schema": "MCP402 has no inputSchema",
    "list-schema": "MCP402 does not describe an object",
    "dangling-output": "MCP402 refers to `#/$defs/a`",
    "modern-bad-header": "MCP402 x-mcp-header",
    "boolean-schema": "MCP402 Version 1 of the TypeScript SDK refuses",
    "bare-array": "MCP402 VS Code refuses",
}
FLAWS = {
    "stdio": ANYWHERE
    | {
        "modern-boast": "MCP503 method not found",
        "banner": "MCP501 Starting up",
        "no-flush": "MCP503 PYTHONUNBUFFERED",
    },
    "http": ANYWHERE
    | {
        "streams": "",
        "modern-boast": "MCP509 method not found",
        "resumed": "",
        "wrong-id": "MCP506 answers no request",
        "plain": "MCP509 text/plain",
        "not-json": "MCP502 is not JSON",
        "crash": "MCP509 HTTP 500",
        "shrug": "MCP509 HTTP 204",
        "no-notice": "MCP509 HTTP 400",
        "ok-notice": "MCP506 with HTTP 200",
        "no-get": "MCP506 gives HTTP 404",
        "one-session": "MCP509 A second session failed",
        "forgetful": "MCP503 has lost the session",
        "cut-short": "MCP503 ended without the reply",
    },
}
TOLERATED = {
    "banner": "stdout must carry only messages",
    "modern-boast": "a version that is listed must be served",
    "no-such-level": "a notification must fit the schema",
    "progress": "progress must name a token that a request gave",
    "modern-log": "a log must be asked for",
    "ok-notice": "an accepted notification must get 202",
    "no-get": "GET must give a stream or 405",
    "twins": "a name must tell one tool, or no call can choose",
}


@pytest.fixture(scope="module")
def address():
    with serving(flawed.Handler) as address:
        yield address


def server(transport, flaw, address, visitor):
    if transport == "http":
        return f"http://{address}/{flaw}?{visitor}"
    return [sys.executable, "-S", str(PROGRAMS / "flawed.py"), flaw]


def patience(flaw):
    """Give the seconds to wait, which are few only where no answer will come."""
    return 4 if flaw in ("no-flush", "wrong-id", "cut-short", "falsy-id", *flawed.MEMBERS) else 60


def refusals_of(client, command, transport, address):
    """The first TypeScript SDK has no 2026-07-28, which is no fault of a server."""
    flaws = [f for f in FLAWS[transport] if not (client == "typescript1" and "modern" in f)]
    if "one-session" in flaws:  # Another client is connected already.
        flawed.Handler.sessions.add(f"/one-session?{client}")
    servers = json.dumps({f: [server(transport, f, address, client), patience(f)] for f in flaws})
    done = subprocess.run(command, input=servers, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def findings_of(transport, flaw, address):
    where = server(transport, flaw, address, "probe")
    target = Target(url=where) if transport == "http" else Target(tuple(where), cwd=str(PROGRAMS))
    plan = Plan(calls=(Call("work"),), send_invalid=True, timeout=patience(flaw))
    return probe(target, plan).findings


@pytest.mark.parametrize("transport", FLAWS)
def test_the_probe_agrees_with_the_official_clients(tmp_path, address, transport):
    sdks.link_node_modules(tmp_path)
    script = shutil.copy(PROGRAMS / "client.mjs", tmp_path)
    clients = {
        "python": [sdks.python_with("mcp2"), PROGRAMS / "client.py"],
        "typescript1": [sdks.node(), script, "1"],
        "typescript2": [sdks.node(), script, "2"],
    }
    with ThreadPoolExecutor(len(clients)) as pool:
        runs = {
            name: pool.submit(refusals_of, name, command, transport, address)
            for name, command in clients.items()
        }
    disagreements = {}
    for flaw, expected in FLAWS[transport].items():
        findings = findings_of(transport, flaw, address)
        refusals = {name: run.result()[flaw] for name, run in runs.items() if flaw in run.result()}
        rule, _, words = expected.partition(" ")
        as_expected = [(f.rule, words in f.message) for f in findings] == [(rule, True)] * bool(
            rule
        )
        fails = any(finding.severity == "error" for finding in findings)
        if not (as_expected and (bool(findings) if refusals else fails == (flaw in TOLERATED))):
            disagreements[flaw] = refusals, [f"{f.rule} {f.message}" for f in findings]
    assert not disagreements, json.dumps(disagreements, indent=1)
