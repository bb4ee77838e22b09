import pytest
from fix_cases import check_refused, check_safe, check_unsafe
from go_fixes import REFUSED, SAFE, UNSAFE, importing, program


@pytest.mark.parametrize("name", SAFE)
def test_safe(workspace, name):
    check_safe(workspace, "go", SAFE[name])


@pytest.mark.parametrize("name", UNSAFE)
def test_unsafe(workspace, name):
    check_unsafe(workspace, "go", UNSAFE[name])


@pytest.mark.parametrize("name", REFUSED)
def test_refused(workspace, name):
    check_refused(workspace, "go", REFUSED[name])


def test_the_paths_of_zap(workspace):
    body = 'c := zap.NewProductionConfig()\nc.OutputPaths = []string{"a", «"stdout"→"stderr"»}'
    check_safe(workspace, "go", program(f"{body}\nc.Build()", importing("go.uber.org/zap")))


def test_a_function_that_another_program_calls(workspace):
    other = 'package main\n\nimport "example.com/a/text"\n\nfunc main() { text.Show() }\n'
    shared = 'package text\n\nimport "fmt"\n\nfunc Show() { fmt.Println("a") }\n'
    server = program("text.Show()", importing("example.com/a/text"))
    files = {"go.mod": "module example.com/a\n", "main.go": server, "text/text.go": shared}
    workspace.write(files)
    assert workspace.report()["findings"][0]["fix"]["safe"]
    workspace.write({"cmd/show/main.go": other})
    assert not workspace.report()["findings"][0]["fix"]["safe"]
