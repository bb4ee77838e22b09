"""The Go cases and fixes on the real toolchain, with a stand-in for the SDK. These are heavy."""

import os
import re
import subprocess

import pytest
import sdks
from expectations import TESTS, sections, write_unmarked
from fixes.fix_cases import sides
from go_fixes import SAFE, UNSAFE

pytestmark = pytest.mark.skipif(
    os.environ.get("MCPLINT_TEST_LIBRARIES") not in ("all", "newest"), reason="it installs Go"
)

STAND_INS = {
    "go.mod": """module example.com/a
go 1.24
require github.com/mark3labs/mcp-go v0.0.0
replace github.com/mark3labs/mcp-go => ./sdk
""",
    "sdk/go.mod": "module github.com/mark3labs/mcp-go\ngo 1.24\n",
    "sdk/mcp/mcp.go": """package mcp
type CallToolRequest struct{}
type CallToolResult struct{}
func NewTool(name string) string { return name }
""",
    "sdk/server/server.go": """package server
import ("context"; "io"; "github.com/mark3labs/mcp-go/mcp")
type tool = func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error)
type MCPServer struct{ tools []tool }
func NewMCPServer(name, version string) *MCPServer { return &MCPServer{} }
func (s *MCPServer) AddTool(name string, handler tool) { s.tools = append(s.tools, handler) }
func ServeStdio(s *MCPServer) error {
    for _, each := range s.tools { each(context.Background(), mcp.CallToolRequest{}) }
    return io.EOF
}
""",
    # In place of fmt: it writes the number of the calling line.
    "spy/spy.go": """package spy
import ("fmt"; "io"; "os"; "runtime")
func note(out io.Writer) { _, _, line, _ := runtime.Caller(2); fmt.Fprintln(out, line) }
func Println(...any) { note(os.Stdout) }
func Fprintln(out io.Writer, _ ...any) { note(out) }
""",
}
CASES = dict(sections(TESTS / "cases/go-language.md"))
UNFORCED = re.compile(r"library fills|helper decodes|outside code|Goroutines|Deferred")
"""The cases whose prints need input or luck, or come from the runtime's own line."""


def go(root, program, *args):
    environment = os.environ | {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    command = [sdks.go_tools() / program, *args]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", [name for name in CASES if not UNFORCED.search(name)])
def test_the_marked_lines_are_those_that_reach_stdout(tmp_path, name):
    spied = CASES[name]["main.go"].replace('"fmt"', 'fmt "example.com/a/spy"')
    marked = write_unmarked({**STAND_INS, "main.go": spied}, tmp_path)
    written = go(tmp_path, "go", "run", "-buildvcs=false", ".", "argument")
    assert set(map(int, written.split())) == {line for _, line, _, _ in marked}


@pytest.mark.parametrize("name", SAFE | UNSAFE)
def test_fixed_code_builds_and_is_formatted(tmp_path, name):
    for side, text in zip(("before", "after"), sides((SAFE | UNSAFE)[name]), strict=True):
        write_unmarked({**STAND_INS, f"{side}/main.go": text}, tmp_path)
    assert go(tmp_path, "gofmt", "-d", "before", "after") == ""
    go(tmp_path, "go", "build", "-buildvcs=false", "./before", "./after")
