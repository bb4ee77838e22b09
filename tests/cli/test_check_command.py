"""Paths, selection, exit status and bad input, through the command."""

import os
import subprocess
import sys

import pytest
from tiny_servers import NOISY, WARNED, WITH_HELPER, server

from mcplint import __version__, cli
from mcplint.output import FORMATS


def test_a_clean_run_names_its_servers(workspace):
    workspace.write({"server.py": server()})
    result = workspace.run()
    assert result.returncode == 0
    assert "server.py:7  (stdio, python, mcp)" in result.stdout
    assert "in 1 file." in result.stdout
    assert result.stdout.endswith("No problems found.\n")


def test_text_underlines_the_line_and_names_the_tool(workspace):
    workspace.write(WITH_HELPER)
    text = workspace.run("check").stdout
    assert '2 |     print("loading")\n  |     ^^^^^^^^^^^^^^^^\n' in text
    assert "tool ping" in text
    assert "help: " in text
    assert "\x1b" not in text


@pytest.mark.parametrize("path", ["server.py", "helper.py"])
def test_a_finding_shows_for_its_file_and_for_its_server(workspace, path):
    workspace.write({**WITH_HELPER, "other/server.py": NOISY})
    report = workspace.report(path)
    assert [finding["path"] for finding in report["findings"]] == ["helper.py"]
    assert [row["path"] for row in report["servers"]] == ["server.py"]


def test_paths_are_relative_to_the_working_directory(workspace):
    workspace.write({"app/server.py": NOISY, "docs/index.md": ""})
    assert workspace.found("../app", cwd="docs") == ["../app/server.py:6 MCP101"]
    assert workspace.found(cwd="docs") == []


def test_paths_in_several_projects(workspace):
    workspace.write({"a/.git": "", "a/server.py": NOISY, "b/.git": "", "b/server.py": NOISY})
    assert workspace.found("b", "a", ".") == ["a/server.py:6 MCP101", "b/server.py:6 MCP101"]


def test_no_server_is_reported_wherever_the_manifest_is(workspace):
    workspace.write({"pyproject.toml": "[project]\nname = 'x'\n", "src/tool.py": "print(1)\n"})
    assert workspace.found("src") == ["pyproject.toml:1 MCP003"]
    assert workspace.found("--entry", "src/tool.py") == ["src/tool.py:1 MCP101"]


def test_an_ignored_file_is_linted_when_named(workspace):
    workspace.write({".gitignore": "scratch\n", "server.py": server(), "scratch/s.py": NOISY})
    assert workspace.found() == []
    assert workspace.found("scratch") == ["scratch/s.py:6 MCP101"]


@pytest.mark.parametrize(
    ("args", "status"),
    [
        ("--select stdout-write", 1),
        ("--select mcp102,MCP103", 0),
        ("--select MCP102 --extend-select MCP101", 1),
        ("--ignore MCP1", 0),
        ("--exit-zero", 0),
    ],
)
def test_selection(workspace, args, status):
    workspace.write({"server.py": NOISY})
    assert workspace.run(*args.split()).returncode == status


@pytest.mark.parametrize("name", FORMATS)
def test_the_status_is_the_same_in_every_format(workspace, name):
    workspace.write({"server.py": WARNED})
    assert workspace.run("--output-format", name).returncode == 0
    result = workspace.run("--output-format", name, "--fail-on", "warning", "--output-file", "a/b")
    assert (result.returncode, result.stdout) == (1, "")
    assert "MCP101" in (workspace.root / "a/b").read_text()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("missing.py", "missing.py: no such file"),
        ("--entry missing.py", "missing.py: no such file"),
        ("--config missing.toml", "missing.toml: no such file"),
        ("--select MCP999", "unknown rule `MCP999`"),
        ("--select ,", "names no rule"),
        ("--ignore stdout-writes", "did you mean `stdout-write`?"),
        ("--output-format xml", "'xml' is not one of"),
        ("--output-file .", "cannot write ."),
        ("--selct MCP101", "--select"),
        ("explain nothing", "unknown rule"),
        ("why server.py", "is not PATH:LINE"),
        ("why server.py:99", "has no line 99"),
        ("why missing.py:1", "no such file"),
    ],
)
def test_bad_usage_is_one_line(workspace, args, cause):
    workspace.write({"server.py": NOISY})
    assert cause in workspace.refusal(*args.split())


@pytest.mark.parametrize("debug", ["", "1"])
def test_an_internal_error_has_a_traceback_only_on_request(monkeypatch, capsys, debug):
    monkeypatch.setattr("mcplint.cli.explain.write_output", lambda text: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["mcplint", "explain"])
    monkeypatch.setenv("MCPLINT_DEBUG", debug)
    with pytest.raises(SystemExit, match="2"):
        cli.main()
    stderr = capsys.readouterr().err
    assert "internal error: ZeroDivisionError" in stderr
    assert ("Traceback" in stderr) == bool(debug)


def test_version_and_help(workspace):
    assert workspace.run("--version").stdout == f"mcplint {__version__}\n"
    text = workspace.run("--help").stdout
    assert all(word in text for word in ("why", "explain", "probe", "--output-format"))


def test_a_closed_pipe_keeps_the_status(workspace):
    workspace.write({"server.py": NOISY})
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "mcplint", workspace.root]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(workspace, encoding):
    text = server('café = "€"; print(café)').replace("\n", "\r\n")
    workspace.write({"server.py": text.encode(encoding)})
    (finding,) = workspace.report()["findings"]
    assert (finding["line"], finding["column"], finding["end_column"]) == (6, 17, 28)


def test_a_file_past_the_limit_leaves_the_rest_analysed(workspace):
    workspace.write({"server.py": NOISY, "big.py": "#" * 10_000_001 + "\n" + NOISY})
    assert workspace.found() == ["big.py:1 MCP001", "server.py:6 MCP101"]


def test_why_gives_the_chain_or_the_reason(workspace):
    unused = 'def unused():\n    print("never")\n'
    workspace.write({**WITH_HELPER, "helper.py": WITH_HELPER["helper.py"] + unused})
    reached = workspace.run("why", "helper.py:2:5")
    assert reached.returncode == 0
    assert "tool ping" in reached.stdout
    assert "MCP101 is reported" in reached.stdout
    harmless = workspace.run("why", "helper.py:4").stdout
    assert harmless.startswith("helper.py:4: ")
    assert "MCP101" not in harmless


def test_why_names_what_hides_a_finding(workspace):
    workspace.write({"server.py": server("print(1)  # mcplint: ignore[MCP101]")})
    assert "the comment on line 6 suppresses it" in workspace.run("why", "server.py:6").stdout
