import codecs
import os
import stat
import subprocess

import pytest
from tiny_servers import NOISY, server

from mcplint.findings import Edit, Finding, Fix
from mcplint.fixes import combine
from mcplint.fixes.offer import text_digest
from mcplint.fixes.rewrite import Refused, Rewrite
from mcplint.ir.source import Span
from mcplint.lint import Options
from mcplint.lint.fixing import Fixing

QUIET = server('print("ping", file=sys.stderr)')
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")


def stored(workspace, name="server.py"):
    return (workspace.root / name).read_bytes()


def test_fix_reports_what_is_left_and_a_second_run_changes_nothing(workspace):
    workspace.write({"server.py": server('print("ping")', 'os.system("ls")')})
    report = workspace.report("--fix")
    assert [finding["rule"] for finding in report["findings"]] == ["MCP103"]
    assert report["notes"] == ["Fixed 1 finding in 1 file."]
    assert "1 more can be fixed with --unsafe-fixes" in workspace.run("--diff").stderr
    assert workspace.run("--fix", "--unsafe-fixes").returncode == 0
    written = (workspace.root / "server.py").stat().st_mtime_ns
    assert "Fixed 0 findings" in workspace.run("--fix", "--unsafe-fixes").stdout
    assert (workspace.root / "server.py").stat().st_mtime_ns == written


def test_a_cached_report_shows_the_fix_and_can_be_fixed_from(workspace):
    workspace.write({"server.py": NOISY})
    first, second = (workspace.report()["findings"][0]["fix"] for _ in range(2))
    assert first == second
    assert (first["safe"], [edit["text"] for edit in first["edits"]]) == (
        True,
        [", file=sys.stderr"],
    )
    workspace.run("--fix")
    assert stored(workspace) == QUIET.encode()


def test_diff_writes_nothing_and_gives_a_patch_that_applies(workspace):
    workspace.write({"server.py": NOISY.rstrip()})
    result = workspace.run("--diff", "--output-file", "fix.patch")
    assert (result.returncode, result.stderr) == (1, "Would fix 1 finding in 1 file.\n")
    assert stored(workspace) == NOISY.rstrip().encode()
    subprocess.run(["git", "init", "-q"], cwd=workspace.root, check=True)
    apply = ["git", "-c", "core.autocrlf=false", "apply", "fix.patch"]
    subprocess.run(apply, cwd=workspace.root, check=True)
    assert stored(workspace) == QUIET.rstrip().encode()


def test_diff_has_no_other_format(workspace):
    result = workspace.run("--diff", "--output-format", "json")
    assert (result.returncode, result.stdout) == (2, "")


def test_hidden_findings_are_not_fixed(workspace):
    text = server('print("a")  # mcplint: ignore[MCP101]', 'os.system("ls")')
    workspace.write({"server.py": text})
    workspace.run("--fix", "--unsafe-fixes", "--ignore", "MCP103")
    assert stored(workspace) == text.encode()


def test_a_line_that_another_command_runs_has_only_an_unsafe_fix(workspace):
    text = (
        "import sys\nfrom mcp.server.fastmcp import FastMCP\n"
        "def status():\n    print('ok')\n"
        "if sys.argv[1] == 'status':\n    status()\n"
        "else:\n    status()\n    FastMCP('t').run()\n"
    )
    workspace.write({"server.py": text})
    (finding,) = workspace.report("--fix")["findings"]
    assert (finding["fix"]["safe"], stored(workspace)) == (False, text.encode())
    assert "file=out" in finding["advice"]


@pytest.mark.parametrize(
    ("bom", "encoding", "ending"),
    [
        (b"", "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
        (b"", "cp1252", "\n"),
    ],
)
def test_encoding_and_line_ends_are_kept(workspace, bom, encoding, ending):
    def saved(text):
        return bom + text.replace("\n", ending).encode(encoding)

    workspace.write({"server.py": saved(server('print("é")  # ü', imports="import os"))})
    assert workspace.found("--fix") == []
    expected = server('print("é", file=sys.stderr)  # ü', imports="import os\nimport sys")
    assert stored(workspace) == saved(expected)


def test_mixed_line_ends_are_kept(workspace):
    workspace.write({"server.py": NOISY.replace("\n", "\r\n", 2)})
    workspace.run("--fix")
    assert stored(workspace) == QUIET.replace("\n", "\r\n", 2).encode()


@posix
def test_links_and_permissions_are_kept(workspace):
    workspace.write({"kept/real.py": NOISY})
    (workspace.root / "kept/real.py").chmod(0o750)
    (workspace.root / "server.py").symlink_to("kept/real.py")
    workspace.run("--fix", "server.py")
    assert (workspace.root / "server.py").is_symlink()
    assert stored(workspace, "kept/real.py") == QUIET.encode()
    assert stat.S_IMODE((workspace.root / "kept/real.py").stat().st_mode) == 0o750
    assert os.listdir(workspace.root / "kept") == ["real.py"]


def test_a_read_only_file_is_left_and_still_reported(workspace):
    workspace.write({"server.py": NOISY})
    (workspace.root / "server.py").chmod(0o444)
    report = workspace.report("--fix")
    assert (len(report["findings"]), stored(workspace)) == (1, NOISY.encode())
    assert "Did not fix server.py: it is read-only." in report["notes"]
    assert "it is read-only" in workspace.run("--fix", "--quiet").stderr


def test_a_file_that_changes_before_the_write_is_left(workspace):
    workspace.write({"server.py": NOISY})
    fixing = Fixing(Options((str(workspace.root),)), unsafe=False)
    workspace.write({"server.py": f"# new\n{NOISY}"})
    assert len(fixing.save().report.findings) == 1
    assert stored(workspace) == f"# new\n{NOISY}".encode()
    assert "changed" in fixing.notes()[0]


@pytest.mark.parametrize(
    ("name", "analysed", "reason"),
    [
        ("a.py", "g();\n", "changed"),
        *((name, "f();\n", "syntax error") for name in ("a.py", "a.ts", "a.cs")),
    ],
)
def test_edits_are_checked(workspace, name, analysed, reason):
    workspace.write({name: "f();\n"})
    path = str(workspace.root / name)
    with pytest.raises(Refused, match=reason):
        Rewrite(path).edit([Edit(Span(path, 1, 2, 1, 2), "((")], text_digest(analysed))


@pytest.mark.parametrize(("name", "text"), [("a.toml", 'a = "b"'), ("a.json", '{"a": "b"}')])
def test_edits_to_a_manifest_are_checked(workspace, name, text):
    workspace.write({name: text})
    path, column = str(workspace.root / name), text.index("b") + 1
    at = Span(path, 1, column, 1, column)
    with pytest.raises(Refused, match="syntax error"):
        Rewrite(path).edit([Edit(at, '"')], text_digest(text))
    (file := Rewrite(path)).edit([Edit(at, "c")], text_digest(text))
    assert file.text == text.replace("b", "cb")


def test_combine_takes_a_fix_whole_and_a_shared_edit_once():
    def edit(start, end, text):
        return Edit(Span("a", 1, start, 1, end), text)

    def finding(*edits, safe=True):
        return Finding("MCP101", "error", "", Span("a"), fix=Fix("", edits, safe))

    shared, late, early, doubtful = (
        edit(1, 1, "i"),
        edit(8, 12, "a"),
        edit(1, 3, "b"),
        edit(5, 6, ""),
    )
    findings = [
        finding(shared, late),
        finding(edit(4, 4, "lost"), edit(9, 9, "inside")),
        finding(shared, early),
        finding(doubtful, safe=False),
    ]
    assert combine(findings, unsafe=False) == {"a": [shared, early, late]}
    assert combine(findings, unsafe=True) == {"a": [shared, early, doubtful, late]}


def test_a_write_that_also_carries_replies_is_not_fixed(workspace):
    text = (
        "import json, sys\n"
        "def send(text):\n    print(text, flush=True)\n"
        "send('starting')\nprint(f'{len(sys.argv)} arguments')\n"
        "for line in sys.stdin:\n"
        "    if json.loads(line)['method'] in ('initialize', 'tools/list', 'tools/call'):\n"
        "        send(json.dumps({'jsonrpc': '2.0', 'id': 1, 'result': {}}))\n"
    )
    workspace.write({"server.py": text})
    assert workspace.found("--fix", "--unsafe-fixes", "--select", "MCP101") == [
        "server.py:3 MCP101"
    ]
    assert stored(workspace) == text.replace("ments')", "ments', file=sys.stderr)").encode()
