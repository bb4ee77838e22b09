"""The examples of docs/models.md, through the command."""

import re
from pathlib import Path

import pytest
from tiny_servers import server

MANUAL = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^### (A .*)\n[^#]*?```toml\n([^\0]*?)```", MANUAL, re.M))

LOGGER = """\
import sys, acmelog
from mcp.server.fastmcp import FastMCP
mcp = FastMCP("x")
loud = acmelog.open("loud")
quiet = acmelog.open("quiet", to=sys.stderr)
@mcp.tool()
def save(rows: list[dict]):
    quiet.audit("saving", len(rows))
    quiet.audit("saving", rows)
mcp.run()
"""
FRAMEWORK = """\
from acmekit import App
app = App()
@app.action
def ping():
    print("ping")
def unused():
    print("unused")
app.launch()
"""
LIBRARY = """\
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { connect } from "acme-db";
connect({ quiet: true });
connect();
await new McpServer({}).connect(new StdioServerTransport());
"""


def use(workspace, model):
    workspace.write({"mcplint.toml": 'models = ["acme.toml"]\n', "acme.toml": model})


def test_a_logger(workspace):
    workspace.write({"server.py": LOGGER})
    assert workspace.found() == []
    use(workspace, EXAMPLES["A logger"])
    assert workspace.found() == ["server.py:4 MCP102", "server.py:9 MCP301"]
    assert workspace.found("--fix") == ["server.py:9 MCP301"]


def test_a_framework(workspace):
    workspace.write({"server.py": FRAMEWORK})
    use(workspace, EXAMPLES["A framework"])
    assert workspace.found() == ["server.py:5 MCP101"]


@pytest.mark.parametrize(("version", "found"), [("3.1.0", ["server.mjs:5 MCP104"]), ("2.9.0", [])])
def test_a_noisy_library(workspace, version, found):
    manifest = f'{{"dependencies": {{"acme-db": "{version}"}}}}'
    workspace.write({"server.mjs": LIBRARY, "package.json": manifest})
    use(workspace, EXAMPLES["A noisy library"])
    assert workspace.found() == found


@pytest.mark.parametrize(
    ("good", "bad", "key"),
    [
        ('"sink"', '"drain"', "effect"),
        ("advice", "advise", "advise"),
        ("python", "ada", "language"),
    ],
)
def test_an_invalid_model_names_its_file_and_key(workspace, good, bad, key):
    workspace.write({"server.py": LOGGER})
    use(workspace, EXAMPLES["A logger"].replace(good, bad))
    error = workspace.refusal()
    assert "acme.toml" in error
    assert key in error


@pytest.mark.parametrize(
    ("selector", "test", "passing", "failing"),
    [
        ("level", "%none", "level=None", "level=acme.pick()"),
        ("0", "%text", "f'to {acme.pick()}'", "1"),
        ("0", "%empty", "[]", "[1]"),
        ("0?.level", "info", "{'level': 'info'}", "acme.pick()"),
        ("0[][kind=a b].n", "%present", "[{'kind': 'b', 'n': 1}]", "[{'kind': 'c', 'n': 1}]"),
    ],
)
def test_selectors_and_their_tests(workspace, selector, test, passing, failing):
    row = f'match = "acme.open"\neffect = "noise"\nwhen = {{ "{selector}" = ["{test}"] }}'
    use(workspace, f'language = "python"\nchecked = "1"\n[[call]]\n{row}')
    calls = (f"acme.open({arguments})" for arguments in (passing, failing, ""))
    workspace.write({"server.py": server(*calls, imports="import acme")})
    assert workspace.found() == ["server.py:6 MCP104"]
