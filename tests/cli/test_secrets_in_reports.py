"""A client's configuration holds secrets, which no report, baseline or cache may repeat."""

import json
import os
import re
from pathlib import Path

import pytest
from tiny_servers import NOISY, server

from mcplint.findings import Finding, Report
from mcplint.ir.source import Span
from mcplint.output import FORMATS, text
from mcplint.output.view import FULL

CLIENT = {
    "mcpServers": {
        "docs": {
            "env": {"DB": "Server=x;Pwd=FAKE-one;", "LEVEL": "debug"},
            "command": "npm",
            "args": ["start", "--key=FAKE-two"],
        },
        "other": {"command": "npx", "args": ["other", "--token", "FAKE-three/more.py"]},
        "far": {"url": "https://example.com/mcp?k=FAKE-four", "headers": {"A": "Bearer FAKE-five"}},
    }
}


def results():
    return Path(os.environ["MCPLINT_CACHE_DIR"]) / "results"


def test_no_format_or_file_repeats_a_secret(workspace):
    workspace.write(
        {
            "server.py": server(),
            "package.json": '{"scripts": {"start": "node index.js"}}',
            ".mcp.json": json.dumps(CLIENT),
        }
    )
    reports = [workspace.run("--output-format", name).stdout for name in FORMATS]
    assert all("MCP106" in report for report in reports)
    reports.append(workspace.run("why", ".mcp.json:1").stdout)
    workspace.run("--write-baseline", "base.json")
    files = [workspace.root / "base.json", *results().glob("*.result")]
    assert len(files) > 1
    assert "FAKE" not in repr((reports, [file.read_bytes() for file in files]))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.json", '"env": {"K": "FAKE one", "L": "debug"}, "command": "python3"'),
        ("a.json", '"command": "uv", "args": ["--port", "8080", "app/main.py"]'),
        ("a.json", '"command": "x", "args": ["--pass", "FAKE-one"], "cut": "FAKE-two'),
        ("a.toml", "env = { K = 'FAKE-one' }, command = 'npm'"),
        ("a.yaml", "{env: {K: FAKE-one}, command: npm, args: [--key, FAKE-two]}"),
        ("a.config", '<target command="x" connectionString="Pwd=FAKE-one" />'),
        ("a.toml", 'command = ["httpx>=0.27", "mcp[cli]>=1.2,<1.20"]'),
        ("a.sh", 'export K=FAKE-one; command "a server"'),
        ("a.txt", "command @ https://me:FAKE-one@example.com/a.whl"),
    ],
)
def test_a_quoted_line_of_any_configuration_is_masked(workspace, name, line):
    workspace.write({name: line})
    column = line.index("command") + 1
    span = Span((workspace.root / name).as_posix(), 1, column, 1, column + len("command"))
    report = Report(findings=[Finding("MCP106", "error", "m", span)])
    source, carets = text.render(report, "", FULL).splitlines()[3:5]
    assert source == "1 | " + re.sub(r"(Pwd=)?FAKE.(one|two)", "***", line)
    assert source.index("command") == carets.index("^^^^^^^")


@pytest.mark.skipif(os.name == "nt", reason="needs modes and owners")
def test_the_cache_is_private(workspace):
    results().mkdir(mode=0o755)
    workspace.write({"server.py": NOISY})
    workspace.run()
    assert {path.stat().st_mode & 0o077 for path in (results(), *results().iterdir())} == {0}
