"""The command line, and client configurations."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from probe_servers import write_server

from mcplint.output import FORMATS


@pytest.mark.parametrize("output_format", FORMATS)
def test_every_format(workspace, output_format):
    server = write_server(workspace.root, "print('Hello there')\nprint(hex(9))\nbase.serve()")
    result = workspace.run("probe", "--output-format", output_format, "--", *server)
    assert (result.returncode, result.stderr) == (1, "")
    assert all(text in result.stdout for text in ("MCP501", "server.py", "Hello there", "0x9"))


def test_calls_and_warnings(workspace):
    server = write_server(
        workspace.root, "base.serve(call=lambda _, a: {'content': [], 'isError': a['fail']})"
    )
    calls = '[{"name": "work", "arguments": {"fail": true}}, // why not\r\n]'
    workspace.write({"calls.json": calls.encode("utf-16")})
    result = workspace.run("probe", "--calls-file", "calls.json", "--", *server)
    assert (result.returncode, "MCP508" in result.stdout) == (0, True)
    options = ["--call", 'work={"fail": true}', "--fail-on", "warning"]
    assert workspace.run("probe", *options, "--", *server).returncode == 1


def test_a_configured_server_and_its_secrets(workspace):
    (workspace.root / "app").mkdir()
    body = """
        print(sys.argv[1], os.environ["MODE"], os.environ["API_TOKEN"], os.environ["DB"])
        print("\\x1b[31m", os.environ["MY_PASSWORD"], file=sys.stderr)
        base.serve()
    """
    program, *args = write_server(workspace.root / "app", body)
    entry = {
        "command": program,
        "args": [*args, "${input:order}"],
        "cwd": "${workspaceFolder}/app",
        "env": {"API_TOKEN": "hush-one", "DB": "${input:DATABASE}"},
        "envFile": "${workspaceFolder}/.env",
    }
    config = json.dumps(
        {
            "servers": {"app": entry, "other": {"command": "other"}},
            "inputs": [{"id": "order", "default": "first"}],
        }
    )
    workspace.write({".vscode/mcp.json": config, ".env": "export MODE='debug' # why\n"})
    options = ["probe", "--client-config", ".vscode/mcp.json", "--debug"]
    assert "declares app, other" in workspace.refusal(*options)
    assert "set DATABASE" in workspace.refusal(*options, "--server", "app")
    secrets = {"DATABASE": "db://me:hush-two@here", "MY_PASSWORD": "hush-three"}
    result = workspace.run(*options, "--server", "app", **secrets)
    assert "first debug *** ***" in result.stdout
    assert "stderr \\x1b[31m ***" in result.stderr
    assert '"method":"server/discover"' in result.stderr
    assert "hush" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "name one server"),
        (["--call", "work=[1]", "x"], "not a JSON object"),
        (["--calls-file", "none.json", "x"], "cannot read none.json"),
        (["--inherit-env", "x"], "need --client-config"),
        (["--login", "x"], "server with a URL"),
        (["--url", "http://127.0.0.1:1", "--scope", "a"], "--scope needs"),
        (["--url", "http://127.0.0.1:1", "--client-id", "a"], "MCPLINT_CLIENT_SECRET"),
        (["--timeout", "nan", "x"], "timeout"),
        (["--protocol-version", "new", "x"], "is a date"),
    ],
)
def test_bad_usage(workspace, args, words):
    assert words in workspace.refusal("probe", *args)


@pytest.mark.parametrize("importable", [False, True])
def test_the_manuals_examples_for_a_test_suite(workspace, importable):
    """The first must work where only the command is installed."""
    manual = (Path(__file__).parents[2] / "docs/probe.md").read_text(encoding="utf-8")
    example = re.findall(r"```python\n(.*?)```", manual, re.S)[importable]
    hide = "" if importable else "import sys; sys.modules['mcplint'] = None\n"
    command = [sys.executable, "-c", f"{hide}{example}test_the_wire_is_clean()"]
    env = os.environ | {"PATH": sysconfig.get_path("scripts")}

    def passes(start):
        write_server(workspace.root, f"{start}\nbase.TOOLS[0]['name'] = 'search'\nbase.serve()")
        workspace.write({"my_server.py": "import server"})
        return not subprocess.run(command, cwd=workspace.root, env=env).returncode

    assert (passes(""), passes("print('ready')")) == (True, False)
