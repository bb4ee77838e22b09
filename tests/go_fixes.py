"""Go programs with the changes that a fix must make, or must not."""

SDK = '\t"github.com/mark3labs/mcp-go/server"\n'


def program(body, imports='\t"fmt"\n\t"os"\n', rest=""):
    lines = "".join(f"\t{line}\n" for line in [*body.split("\n"), "server.ServeStdio(nil)"])
    return f"package main\n\nimport (\n{imports}\n{SDK})\n\nfunc main() {{\n{lines}}}\n{rest}"


def importing(*names):
    return "".join(f'\t"{name}"\n' for name in names)


SAFE = {
    "prints": program(
        'fmt.«Println(→Fprintln(os.Stderr»)\nfmt.«Printf(→Fprintf(os.Stderr, »"é😀 %d", 1)',
        '\t"fmt"\n«→\t"os"\n»',
    ),
    "the import goes in order": program(
        'fmt.«Print(→Fprint(os.Stderr, »strings.Repeat("=", 3))',
        '\t"fmt" // For the banner.\n«→\t"os"\n»\t"strings"\n',
    ),
    "single imports": (
        f'package main\n\nimport "fmt"\n«→import "os"\n»import {SDK[1:]}\n'
        "func main() {\n\tfmt.«Println(→Fprintln(os.Stderr, »1)\n\tserver.ServeStdio(nil)\n}\n"
    ),
    "aliases": program(
        "f.«Println(→Fprintln(system.Stderr, »system.Args)", '\tf "fmt"\n\tsystem "os"\n'
    ),
    "a sum": program(
        'fmt.«Println(→Fprintln(os.Stderr, »"a"« + →+»os.Args[0]« + →+»("b"« + →+»"c"))'
    ),
    "several lines": program('fmt.«Println(→Fprintln(os.Stderr,»\n\t"a",\n\tos.Args,\n)'),
    "a writer": program('fmt.Fprintln(os.«Stdout→Stderr», 1)\nos.«Stdout→Stderr».WriteString("a")'),
    "a variable": program("out := os.«Stdout→Stderr»\nfmt.Fprintln(out, 1)"),
    "a logger": program(
        "log.SetOutput(io.MultiWriter(io.Discard, os.«Stdout→Stderr»))",
        importing("io", "log", "os"),
    ),
    "a child": program(
        'child := exec.Command("git")\nchild.Stdout = os.«Stdout→Stderr»\nchild.Run()',
        importing("os", "os/exec"),
    ),
}
UNSAFE = {
    "a call that may have several results": program(
        "fmt.«Println(→Fprintln(os.Stderr, »os.Getpid())"
    ),
}
REFUSED = {
    "os is a variable": program('os := "linux"\nfmt.Println(os)', importing("fmt")),
    "a function value": program("say := fmt.Println\nsay(os.Args)"),
}
