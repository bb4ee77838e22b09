"""The text report says each thing once."""

import pytest
from tiny_servers import NOISY, server

from mcplint.findings import Finding, Fix, Report, Server, TraceStep
from mcplint.ir.source import Span
from mcplint.output import text
from mcplint.output.view import FULL

MIXED = server('print("a")', 'print("b")', 'os.system("ls")', 'if os.getenv("DEBUG"): input()')


@pytest.fixture
def span(workspace, monkeypatch):
    monkeypatch.chdir(workspace.root)
    return lambda name, line=1: Span(f"{workspace.root.as_posix()}/{name}", line, 1, line, 4)


def rendered(**parts):
    return text.render(Report(**parts), "", FULL)


@pytest.fixture
def caused(workspace, span):
    workspace.write({"log.py": "out = Console()", "a.py": "one\ntwo\n"})
    shared = {"cause": TraceStep(span("log.py"), "is on stdout"), "fix": Fix("Move it", (), True)}

    def finding(name, line, severity="error"):
        return Finding("MCP101", severity, "It prints", span(name, line), "Use stderr.", **shared)

    return finding


def test_a_cause_is_shown_once_with_its_fix_and_its_places(caused):
    findings = [caused("a.py", 2, "warning"), *(caused("a.py", n) for n in range(5, 9))]
    assert rendered(findings=[*findings, caused("b.py", 1)]).splitlines() == [
        "error[MCP101]: It prints (6 places)",
        " --> log.py:1:1",
        "  |",
        "1 | out = Console()",
        "  | ^^^ is on stdout",
        "  = at:   a.py:5, 6, 7, 8",
        "          b.py:1",
        "          a.py:2  warning[MCP101]",
        "  = help: Use stderr.",
        "  = fix:  Move it (--fix)",
        "",
        "Found 5 errors and 1 warning. 6 can be fixed with --fix.",
    ]


def test_a_few_places_of_a_cause_are_quoted(caused):
    report = rendered(findings=[caused("a.py", 1), caused("a.py", 2)])
    assert "  = at:   a.py:1:1  one\n          a.py:2:1  two\n" in report
    report = rendered(findings=[caused("a.py", 2)])
    assert "2 | two\n  | ^^^\n  = from: is on stdout  log.py:1\n" in report


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", "import rich.console\nout = rich.console.Console()\nout.print(1)\nout.log(2)\n"),
        ("a.js", "// An alias.\nconst say = console.log;\nsay(1);\nsay(2);\n"),
    ],
)
def test_findings_that_one_edit_clears_share_a_cause(workspace, name, code):
    workspace.write({name: code})
    findings = workspace.report("--entry", name)["findings"]
    assert [(each["line"], each["cause"]["line"]) for each in findings] == [(3, 2), (4, 2)]
    assert workspace.run("--entry", name).stdout.count("error[MCP101]") == 1


def test_many_prints_are_one_entry_and_a_few_are_not(workspace):
    workspace.write({"many.py": server("print(0)", "print(", "1)", "print(2)")})
    workspace.write({"few.py": server("print(0)", "f()", imports="def f(): print(1)")})
    assert workspace.run("few.py").stdout.count("error[MCP101]") == 2
    report = workspace.run("many.py").stdout
    assert "(3 places)\n --> many.py:6:5" in report
    assert "= also: many.py:7:5  print(1)\n          many.py:9:5  print(2)\n" in report
    workspace.write({"more.py": server("print(0)", "print(1)")})
    assert workspace.run("more.py").stdout.count("error[MCP101]") == 1
    report = workspace.run("--select", "MCP101").stdout
    assert "= also: few.py:6\n          many.py:6, 7, 9\n          more.py:6, 7\n" in report
    assert len(workspace.found("--select", "MCP101")) == 7


def test_findings_on_one_guess_show_the_first_and_every_advice(workspace, span):
    shared = {"cause": TraceStep(span("hub.py"), "is guessed"), "guess": "merged"}
    findings = [
        Finding("MCP101", "warning", "It prints", span("a.py"), "Use stderr.", **shared),
        Finding("MCP301", "warning", "It logs", span("b.py"), "Log less.", **shared),
    ]
    assert rendered(findings=findings).splitlines()[:6] == [
        "warning[MCP101]: It prints (2 places)",
        " --> a.py:1:1",
        "  = from: is guessed  hub.py:1",
        "  = also: b.py:1:1    warning[MCP301]",
        "  = help: Use stderr.",
        "  = help: Log less.",
    ]


def test_one_reason_stands_for_an_entrys_unsafe_fixes(span):
    fixes = [Fix(f"Move it. {name} may run it.", (), False) for name in ("x.py", "y.py", "z.py")]
    findings = [Finding("MCP101", "error", "It prints", span("a.py"), fix=fix) for fix in fixes]
    assert "= fix:  Move it (--fix --unsafe-fixes)\n          x.py may run it.\n\n" in rendered(
        findings=findings
    )


def test_the_same_pin_in_many_packages_is_one_entry(workspace):
    for name in "abc":
        workspace.write(
            {f"{name}/server.py": server(), f"{name}/requirements.txt": "mcp==1.20.0\n"}
        )
    report = workspace.run().stdout
    assert report.count("warning[MCP202]") == 1
    assert all(f"{name}/requirements.txt:1" in report for name in "abc")


def test_a_server_with_several_transports_is_one_server(span):
    rows = [
        Server(span(name), "python", transport, "mcp", span(entry).path)
        for name, transport, entry in [
            ("http.py", "http", "main.py"),
            ("other.py", "stdio", "other.py"),
            ("sse.py", "http", "main.py"),
            ("stdio.py", "stdio", "main.py"),
        ]
    ]
    assert rendered(servers=rows).startswith(
        "Checked 2 servers:\n  stdio.py:1  (stdio and http, python, mcp)\n  other.py:1  (stdio, "
    )


def test_the_summary_counts_unsafe_fixes(workspace):
    workspace.write({"server.py": MIXED})
    assert workspace.run().stdout.endswith("with --fix, and 1 more with --unsafe-fixes.\n")
    report = workspace.run("--select", "MCP103").stdout
    assert report.endswith("1 can be fixed with --fix --unsafe-fixes.\n")


@pytest.mark.parametrize("name", ["text", "concise"])
def test_statistics(workspace, name):
    workspace.write({"server.py": MIXED})
    result = workspace.run("--statistics", "--quiet", "--output-format", name)
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        "2  MCP101  stdout-write           2 errors, 2 safe fixes",
        "1  MCP103  child-inherits-stdout  1 error, 1 unsafe fix",
        "1  MCP201  stdin-consumed         1 warning",
    ]


def test_statistics_in_other_formats(workspace):
    workspace.write({"server.py": MIXED})
    report = workspace.report("--statistics")
    assert {row["rule"]: row["count"] for row in report["statistics"]} == {
        "MCP101": 2,
        "MCP103": 1,
        "MCP201": 1,
    }
    assert "findings" not in report
    assert "--statistics" in workspace.refusal("--statistics", "--output-format", "sarif")


@pytest.mark.parametrize("name", ["text", "concise", "github"])
def test_quiet_shows_findings_only(workspace, name):
    workspace.write({"server.py": NOISY})
    quiet = ("--quiet", "--output-format", name)
    result = workspace.run(*quiet)
    assert (result.returncode, "MCP101" in result.stdout, "Found" in result.stdout) == (
        1,
        True,
        False,
    )
    result = workspace.run(*quiet, "--fix")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
