"""Messages, traces and advice use the names that the program's author knows."""

import pytest
from expectations import report_of
from tiny_servers import node_server, server

TIMED = """\
import functools, threading
def timed(work):
    @functools.wraps(work)
    def wrapper(*args, **kwargs): return work(*args, **kwargs)
    return wrapper
@timed
def job(): print(1)
"""
OPTIONS = """\
import argparse, os, sys
parser = argparse.ArgumentParser()
parser.add_argument("--level", default="info")
args = parser.parse_args()"""
SHARED_HANDLER = """\
function add(name, handler) {
  const wrapped = () => { console.log(1); return handler(); };
  server.tool(name, wrapped);
}"""


def only_finding(workspace, files):
    workspace.write(files)
    (finding,) = report_of(workspace.root).findings
    return finding


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        ({"s.py": server("job()", imports=TIMED)}, ["tool ping", "calls job"]),
        (
            {"s.py": server("threading.Thread(target=job).start()", imports=TIMED)},
            ["tool ping", "callback job"],
        ),
        (
            {"s.mjs": node_server("", SHARED_HANDLER) + "add(process.title, () => 1);\n"},
            ["a tool"],
        ),
        (
            {
                "s.py": server().replace(
                    "mcp.run", "def w(**k): print(1)\nmcp.tool(name=os.sep)(w)\nmcp.run"
                )
            },
            ["a tool"],
        ),
        (
            {"s.py": server(imports="import store"), "store/__init__.py": "print(1)\n"},
            ["starts in s.py", "imports store/__init__.py"],
        ),
    ],
)
def test_a_trace_names_no_wrapper_and_no_bare_index(workspace, files, labels):
    assert [step.label for step in only_finding(workspace, files).trace] == labels


@pytest.mark.parametrize(
    ("test", "settings"),
    [
        ('os.getenv("LEVEL") == "debug"', "LEVEL=debug is"),
        ('os.getenv("A") and args.level == "all"', "A and the option level=all are"),
        ('"--debug" in sys.argv', "--debug is"),
        ("sys.argv[2]", "argv[2] is"),
        ('sys.argv[1] == "loud"', "argv[1]=loud is"),
    ],
)
def test_an_opt_in_names_each_setting(workspace, test, settings):
    finding = only_finding(workspace, {"s.py": server(f"if {test}: print(1)", imports=OPTIONS)})
    assert finding.message.endswith(f"(only if {settings} set)")


@pytest.mark.parametrize(
    ("shared", "advised", "split"),
    [
        (
            {
                "rows.py": "def show(): print(1)\n",
                "cli.py": "import rows\nrows.show()\n",
                "s.py": server("rows.show()", imports="import rows, sys"),
            },
            "`print(..., file=out)`",
            {
                "rows.py": "def show(out=None): print(1, file=out)\n",
                "s.py": server("rows.show(sys.stderr)", imports="import rows, sys"),
            },
        ),
        (
            {
                "rows.mjs": "export function show() { console.log(1); }\n",
                "cli.mjs": 'import { show } from "./rows.mjs";\nshow();\n',
                "s.mjs": node_server("show();", 'import { show } from "./rows.mjs";'),
            },
            "`log = console.log`",
            {
                "rows.mjs": "export function show(log = console.log) { log(1); }\n",
                "s.mjs": node_server("show(console.error);", 'import { show } from "./rows.mjs";'),
            },
        ),
    ],
)
def test_splitting_a_shared_line_as_advised_clears_it(workspace, shared, advised, split):
    assert advised in only_finding(workspace, shared).advice
    workspace.write(split)
    assert report_of(workspace.root).findings == []
