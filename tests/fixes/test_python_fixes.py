import pytest
from fix_cases import check_refused, check_safe, check_unsafe, fixed

SAFE = {
    "first import": "«→import sys\n\n»print('a'«→, file=sys.stderr»)",
    "one import": "«→import sys\n\n»print(«→file=sys.stderr»)\nprint(1«→, file=sys.stderr»)",
    "after the header": (
        '#!/usr/bin/env python\n"""Doc."""\nfrom __future__ import annotations\n\n'
        "«→import sys\n\n»import httpx\nprint(1«→, file=sys.stderr»)"
    ),
    "sorted in": "import os\n«→import sys\n»import time\nprint(1«→, file=sys.stderr»)",
    "above a suppression": (
        "«→import sys\n\n»# mcplint: ignore[MCP101]\nprint(0)\nprint(1«→, file=sys.stderr»)"
    ),
    "alias": "import sys as system\nprint(1«→, file=system.stderr»)",
    "import too late": "«→import sys\n\n»print(1«→, file=sys.stderr»)\nimport sys",
    "import in a branch": (
        "import os\n«→import sys\n»if os.name:\n    import sys\nprint(1«→, file=sys.stderr»)"
    ),
    "local import": "def f():\n    import sys\n    print(1«→, file=sys.stderr»)\nf()",
    "local import further down": (
        "import sys\n«→import sys as _sys\n»def f():\n    print(1«→, file=_sys.stderr»)\n"
        "    import sys\nf()"
    ),
    "parameter hides the module": (
        "import sys\n«→import sys as _sys\n»def f(sys):\n    print(sys«→, file=_sys.stderr»)\nf(1)"
    ),
    "star import": "«→import sys as _sys\n\n»from units import *\nprint(1«→, file=_sys.stderr»)",
    "star import after the module's": (
        "import sys\n«→import sys as _sys\n»from units import *\nprint(sys«→, file=_sys.stderr»)"
    ),
    "star import before the module's": (
        "from units import *\nimport sys\nprint(1«→, file=sys.stderr»)"
    ),
    "star import and the module in use": (
        "import sys\nfrom units import *\nprint(sys.argv«→, file=sys.stderr»)"
    ),
    "docstring in parentheses": (
        "('Doc.')\nfrom __future__ import annotations  # a; b\n«→\nimport sys\n»"
        "print(1«→, file=sys.stderr»)"
    ),
    "alias of the function": "import sys\nsay = print\nsay(1«→, file=sys.stderr»)",
    "not captured": (
        "import subprocess, sys\nsubprocess.run('a', capture_output=False«→, stdout=sys.stderr»)"
    ),
    "one argument a line": "import sys\nprint(\n    1,  # one\n«→    file=sys.stderr,\n»)",
    "no trailing comma": "import sys\nprint(\n    1«→,»  # one\n«→    file=sys.stderr\n»)",
    "parentheses": "import sys\nprint(('é' + '😀')«→, file=sys.stderr»,)",
    "starred": "import sys\nprint(*sys.argv, end=''«→, file=sys.stderr»)",
    "clauses": (
        "import sys\ntry: print(1«→, file=sys.stderr»)\n"
        "except OSError: print(2«→, file=sys.stderr»)\n"
        "match sys.argv:\n    case []: print(3«→, file=sys.stderr»)"
    ),
    "given stream": "import sys\nprint(1, file=sys.«stdout→stderr»)",
    "original stream": "import sys\nsys.«__stdout__→stderr».buffer.write(b'a')",
    "one arm": "import sys\nprint(1, file=open('f') if input else sys.«stdout→stderr»)",
    "module variable": "import sys\nemit = sys.stdout.write\n«emit→sys.stderr.write»('a')",
    "imported stream": "«→import sys\n»from sys import stdout\n«stdout→sys.stderr».write('a')",
    "local variable": "import sys\ndef f():\n    o = sys.«stdout→stderr»\n    o.write('a')\nf()",
    "variable that also carries the protocol": (
        "import sys\ndef f():\n    out = sys.stdout\n    «out→sys.stderr».write('a')\n"
        "    out.write('b')  # mcplint: ignore[MCP101]\nf()"
    ),
    "default": "import sys\ndef f(out=sys.«stdout→stderr»):\n    out.write('a')\nf()",
    "descriptor": "import os, sys\nos.write(«1→2», b'a')\nos.write(«sys.stdout.fileno()→2», b'a')",
    "click": "import click\nclick.echo('a'«→, err=True»)\nclick.echo('a', err=«False→True»)",
    "click with a file": "import click, sys\nclick.echo('a', file=sys.«stdout→stderr»)",
    "by position": "import logging, sys\nlogging.StreamHandler(sys.«stdout→stderr»)",
    "logging table": (
        "import logging.config\nT = {'handlers': {'h': {'stream': 'ext://sys.«stdout→stderr»'}}}\n"
        "logging.config.dictConfig(T)"
    ),
    "console": "from rich.console import Console\nc = Console(«→stderr=True»)\nc.log(1)\nc.log(2)",
    "rich handler": (
        "«→from rich.console import Console\n»from rich.logging import RichHandler\n"
        "x = RichHandler(«→console=Console(stderr=True)»)\npass"
    ),
    "known keywords": (
        "import subprocess, sys\nK = {'check': 1}\nsubprocess.run('a', **K«→, stdout=sys.stderr»)"
    ),
}

UNSAFE = {
    "launcher": "import subprocess, sys\nsubprocess.run(sys.argv[1:]«→, stdout=sys.stderr»)",
    "shell": (
        "import os\n«→import subprocess\nimport sys\n»"
        "«os.system→subprocess.call»('a'«→, shell=True, stdout=sys.stderr»)"
    ),
    "unknown keywords": (
        'import sys\ndef f(**k):\n    print("a", «**k→**{"file": sys.stderr, **k}»)\nf()'
    ),
    "echo": "import sqlalchemy\nsqlalchemy.create_engine('u', echo=«True→False»)",
    "table used twice": (
        "import logging.config, sys\nT = {'handlers': {'h': {'stream': sys.«stdout→stderr»}}}\n"
        "logging.config.dictConfig(T)\nlen(T)"
    ),
}

REFUSED = {
    "stream of the caller": "import sys\ndef f(out):\n    print(1, file=out)\nf(sys.stdout)",
    "default with other uses": (
        "import sys\ndef f(out=sys.stdout):\n    out.write('a')\n    return out\nf()"
    ),
    "passed as a callback": "list(map(print, [1]))",
    "target of a thread": "import threading\nthreading.Thread(target=print, args=[1]).start()",
    "one of two functions": "import logging, os\nsay = print if os.name else logging.info\nsay(1)",
    "function of the caller": "def f(report=print):\n    report(1)\nf()\nf([].append)",
    "function in a field": (
        "class A:\n    def __init__(self, say=print):\n        self.say = say\n"
        "        self.say(1)\nA()"
    ),
    "perhaps captured": "import os, subprocess\nsubprocess.run('a', capture_output=os.isatty(0))",
    "perhaps captured by a keyword": (
        "import subprocess\ndef f(**k):\n    subprocess.run('a', **k)\nf()"
    ),
    "parameter of another name": "import os\nos.system(command='a')",
    "no place after the future": "from __future__ import annotations; print(1)",
    "bare generator": "print(x for x in 'ab')",
    "in an f-string": "x = f'{print(1)}'",
    "no such parameter": "import rich\nrich.print_json('1')",
}


@pytest.mark.parametrize("name", SAFE)
def test_safe(workspace, name):
    check_safe(workspace, "py", SAFE[name])


@pytest.mark.parametrize("name", UNSAFE)
def test_unsafe(workspace, name):
    check_unsafe(workspace, "py", UNSAFE[name])


@pytest.mark.parametrize("name", REFUSED)
def test_not_offered(workspace, name):
    check_refused(workspace, "py", REFUSED[name])


def test_an_argument_that_is_given_by_position_is_not_added_by_name(workspace):
    text, _ = fixed(workspace, "py", "import click\nclick.echo('a', None, True, False)", False)
    assert text.endswith("click.echo('a', None, True, True)")


def test_stdin_is_reconfigured_before_the_loop_that_reads_it(workspace):
    workspace.write(
        {
            "server.py": (
                "import json, sys\n"
                "while True:\n"
                "    request = json.loads(sys.stdin.readline())\n"
                "    if request['method'] in ('initialize', 'tools/list', 'tools/call'):\n"
                "        print(json.dumps({'jsonrpc': '2.0', 'id': 1, 'result': {}}), flush=True)\n"
            )
        }
    )
    assert workspace.found("--select", "MCP202", "--entry", "server.py") == ["server.py:3 MCP202"]
    workspace.run("--fix", "--unsafe-fixes", "--entry", "server.py")
    lines = (workspace.root / "server.py").read_text().splitlines()
    assert lines[1:3] == ['sys.stdin.reconfigure(errors="replace")', "while True:"]
