"""Writes through one console share a cause, which is fixed safely if only the server uses it."""

import pytest
from expectations import report_of
from tiny_servers import node_server, server

UI = "from rich.console import Console\nconsole = Console()\n"
PRINTS = "console.print(1)", "console.log(2)"
RICH = {"ui.py": UI, "server.py": server(*PRINTS, imports="from ui import console")}
STORED = {
    "log.mjs": "// The one logger.\nexport const logger = console;\n",
    "server.mjs": node_server(
        "logger.info(1); logger.log(2);", 'import { logger } from "./log.mjs";'
    ),
}


def rich(*body, more=""):
    imports = f"import contextlib, io, rich.progress\nfrom ui import console\n{more}"
    return {"ui.py": UI, "server.py": server(*PRINTS, *body, imports=imports)}


OWN = {
    "a rich console": RICH,
    "one that a display is given": rich("rich.progress.Progress(console=console).start()"),
    "one beside a command's own": {**RICH, "cli.py": UI + "console.print(1)\n"},
    "one in a field": {
        "ui.py": "from rich.console import Console\nclass Ui: console = Console()\n",
        "server.py": server(
            "Ui.console.print(1)", "Ui.console.log(2)", imports="from ui import Ui"
        ),
    },
    "a stored console": STORED,
}
SHARED = {
    "a script": (
        {**RICH, "cli.py": "import ui\nui.console.print(1)\n"},
        "cli.py may also use `console`.",
    ),
    "a command": (
        rich(more="import click\n@click.command()\ndef rows(): console.print(3)"),
        "`rows` in server.py may also use `console`.",
    ),
    "a run that does not serve": (
        rich(more="import sys\nfor name in sys.argv[1:]: console.print(name); sys.exit()"),
        "without serving may also use `console`.",
    ),
    "another name": (
        rich(more="out = console"),
        "server.py hands `console` on, so other code may use it.",
    ),
    "a tool that captures it": (
        rich("with contextlib.redirect_stdout(io.StringIO()): console.print(3)"),
        "may take the output of `console`.",
    ),
    "a script beside a stored console": (
        {**STORED, "cli.mjs": 'import { logger } from "./log.mjs";\nlogger.log(1);\n'},
        "cli.mjs may also use `logger`.",
    ),
}


def findings_of(workspace, files):
    workspace.write(files)
    findings = report_of(workspace.root).findings
    assert len(findings) > 1
    assert {finding.cause.span.line for finding in findings} == {2}
    assert len({(finding.cause, finding.fix) for finding in findings}) == 1
    return findings


@pytest.mark.parametrize("name", OWN)
def test_the_servers_own_console_has_one_safe_fix(workspace, name):
    assert findings_of(workspace, OWN[name])[0].fix.safe


@pytest.mark.parametrize("name", SHARED)
def test_a_shared_console_has_an_unsafe_fix_that_names_the_other_user(workspace, name):
    files, reason = SHARED[name]
    finding = findings_of(workspace, files)[0]
    assert not finding.fix.safe
    assert finding.fix.title.endswith(reason)
    assert finding.advice.endswith("give the server one of its own.")


def test_a_suppressed_line_keeps_its_console_on_stdout(workspace):
    workspace.write(rich("console.print(3)  # mcplint: ignore[MCP101]"))
    assert [finding.fix.safe for finding in report_of(workspace.root).findings] == [False, False]


def test_two_stored_consoles_are_two_causes(workspace):
    stores = "const a = { one: console };\nconst two = console;"
    workspace.write(
        {"server.mjs": node_server("a.one.log(1); two.log(2); console.log(3);", stores)}
    )
    causes = [finding.cause for finding in report_of(workspace.root).findings]
    assert [cause and cause.span.line for cause in causes] == [1, 2, None]
