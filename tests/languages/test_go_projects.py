"""Go files, modules and dependencies, and the commands that work on any language."""

import pytest
from expectations import findings
from go_fixes import importing, program

from mcplint.languages.go import header

MODULE = "module example.com/a\n\nrequire (\n\tgithub.com/Acme/tides/v2 v2.1.0 // indirect\n)\n"


@pytest.mark.parametrize(
    ("constraint", "holds"),
    [
        ("linux && amd64", True),
        ("!windows", True),
        ("!(linux || darwin)", False),
        ("debug || !cgo && unix", False),
        ("(debug || go1.21) && !!unix", True),
        ("(linux", False),
    ],
)
def test_build_constraints(constraint, holds):
    assert header.holds(constraint) is holds


def test_a_header():
    text = '/* package no */\npackage a\nimport "b"; import (\n// "no" :)\nc `d/e`\n)\nvar f = "no"'
    top = header.read("/a_windows.go", text)
    assert (top.package, top.imports, top.is_built) == ("a", (("", "b"), ("c", "d/e")), False)


@pytest.mark.parametrize(
    ("path", "outside", "usual"),
    [
        ("log/slog", "log/slog", "slog"),
        ("github.com/urfave/cli/v2", "urfave/cli", "cli"),
        ("gopkg.in/yaml.v3", "yaml", "yaml"),
        ("github.com/hashicorp/go-hclog", "hashicorp/go-hclog", "hclog"),
    ],
)
def test_the_names_of_outside_packages(path, outside, usual):
    assert (header.outside_name(path), header.usual_name(path)) == (outside, usual)


@pytest.mark.parametrize(
    "folder", ["a/vendor/github.com/Acme/tides/v2", "github.com/!acme/tides/v2@v2.1.0"]
)
def test_dependencies(workspace, monkeypatch, folder):
    library = 'package tides\n\nimport "fmt"\n\nfunc Load() { fmt.Println("loading") }\n'
    main = program("tides.Load()", importing("github.com/Acme/tides/v2"))
    sdk = "package server\n\nfunc ServeStdio(any) {}\n"
    workspace.write({
        "a/go.mod": f"{MODULE}require github.com/mark3labs/mcp-go v1.0.0\n",
        "a/main.go": main,
        "a/.git/HEAD": "",
        "a/vendor/github.com/mark3labs/mcp-go/server/server.go": sdk,
        f"{folder}/tides.go": library,
    })  # fmt: skip
    monkeypatch.setenv("GOMODCACHE", str(workspace.root))
    assert workspace.report("a")["findings"] == []
    (found,) = workspace.report("a", "--dependencies")["findings"]
    assert (found["rule"], found["path"], found["line"]) == ("MCP104", "a/main.go", 10)


def test_syntax_that_the_grammar_lacks(workspace):
    rest = "\nconst (a = iota; b)\n\nvar (c = 1)"
    workspace.write({"main.go": program("if *new(b == 1) {\n\tfmt.Println(os.Args)\n}", rest=rest)})
    assert findings(workspace.root) == {("main.go", 12, "MCP101", "error")}


def test_a_broken_file_of_the_package(workspace):
    helper = 'package main\n\nimport "fmt"\n\nfunc load() { fmt.Println(1) }\n\nfunc half( {\n'
    workspace.write({"main.go": program("load()", ""), "load.go": helper})
    assert {(path, rule) for path, _, rule, _ in findings(workspace.root)} == {
        ("load.go", "MCP001"),
        ("load.go", "MCP101"),
    }


def test_suppressions_and_why(workspace):
    body = "fmt.Println(os.Args) // mcplint: ignore[MCP101]"
    workspace.write({"main.go": program(body, rest="\nfunc idle() { fmt.Println(1) }\n")})
    assert findings(workspace.root) == set()
    assert "writes to stdout" in workspace.run("why", "main.go:11").stdout
    assert "calls `idle`" in workspace.run("why", "main.go:15").stdout


def test_a_cached_run_follows_an_edit_of_another_file(workspace):
    main = program("if loud {\n\tfmt.Println(os.Args)\n}")
    for value, count in (("false", 0), ("true", 1)):
        workspace.write({"main.go": main, "loud.go": f"package main\n\nconst loud = {value}\n"})
        assert len(workspace.report()["findings"]) == count
