"""Code that passed ruff, Prettier or the TypeScript compiler still does after a fix."""

import json
import subprocess
import sys

import pytest
import sdks

from mcplint.lint import Options
from mcplint.lint.fixing import Fixing

# Each line is repeated with texts of many lengths, so that it ends on either side of each limit.
LENGTHS = range(1, 100, 7)

PYTHON_LINES = [
    'print("@")',
    'print("@", len(rows), end="")',
    'print(f"🙂 {rows} @")  # noqa: T201',
    'print("@")  # says so',
    'print("@" "@")',
    'print("@",)',
    'print("""@\n""")',
    'result = subprocess.run(["ls", "@"], check=True)',
    'logging.getLogger("a").addHandler(RichHandler(markup="@"))',
    'logging.basicConfig(format="@", handlers=[RichHandler()])',
]
PYTHON_HEADS = [
    "",
    '"""Doc."""\n',
    "from __future__ import annotations\n",
    "import os\nimport time\nfrom pathlib import Path\nfrom typing import Any\n",
    "from pathlib import Path\n",
    "import httpx\n",
    "import os\nimport pytest\nimport yaml\nfrom unittest import mock\n",
    "from . import sibling\n",
    '"""Doc."""\n# About what follows.\n',
    "# A licence.\n\n",
]
SCRIPT_LINES = [
    'console.log("@");',
    "console.log(`🙂 ${rows} @`); // says so",
    'console.log("@", rows);',
    'console.log("@", { rows });',
    'console.log("@", {\nrows });',
    'if (rows) console.log("@");',
    'rows.forEach((row) => console.log("@", row));',
    'spawn("@", rows, { stdio: "inherit" });',
    'spawn("@", { cwd: "a", stdio: "inherit" });',
    'fork("@");',
    "const a@ = console; a@.log(1);",
    "const b@ = rows.@ ?? console; b@.log(1);",
    'dotenv.config({ path: "@" });',
    'pino({ name: "@" });',
    'pino({\nname: "@" });',
    'pino({ transport: { target: "pino-pretty", level: "@" } });',
]
SCRIPT_IMPORTS = """\
import { fork, spawn } from "node:child_process";
import dotenv from "dotenv";
import pino from "pino";
"""


def repeated(lines, indent):
    return "".join(f"{indent}{line.replace('@', 'x' * n)}\n" for line in lines for n in LENGTHS)


def passes(workspace, *command):
    result = subprocess.run(command, cwd=workspace.root, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr


def fix_everything(workspace, *entries):
    paths = tuple(str(workspace.root / name) for name in entries)
    fixing = Fixing(Options(paths, entries=paths, select=("MCP1",), cache=False), unsafe=True)
    assert len(fixing.before.report.findings) >= len(entries)
    assert fixing.save().report.findings == []


@pytest.mark.parametrize(
    "settings",
    [
        "",
        'line-length = 100\nformat.quote-style = "single"\nformat.indent-style = "tab"\n'
        "lint.isort.force-sort-within-sections = true",
        "indent-width = 2\nlint.isort.no-sections = true\nlint.isort.lines-after-imports = 2",
    ],
)
def test_ruff(workspace, settings):
    ruff = (sys.executable, "-m", "ruff", "--quiet")
    imports = "import logging, subprocess\nfrom rich.logging import RichHandler\n"
    files = {
        f"head{n}.py": f"{head}def f():\n    print(1)\nf()\n" for n, head in enumerate(PYTHON_HEADS)
    }
    files["calls.py"] = f"{imports}def f(rows):\n{repeated(PYTHON_LINES, '    ')}f([])\n"
    files["merged.py"] = f"from rich.console import Group\n{imports}RichHandler()\n"
    workspace.write({**files, "ruff.toml": settings})
    passes(workspace, *ruff, "check", "--select", "I", "--fix")
    passes(workspace, *ruff, "format")
    fix_everything(workspace, *files)
    passes(workspace, *ruff[:-1], "check", "--select", "I", "--diff")
    passes(workspace, *ruff[:-1], "format", "--diff")


def tool(path):
    return sdks.node(), f"{sdks.node_modules('tools')}/{path}"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"printWidth": 100, "singleQuote": True, "trailingComma": "es5", "semi": False},
        {"useTabs": True, "tabWidth": 4, "trailingComma": "none", "bracketSpacing": False},
    ],
)
def test_prettier(workspace, settings):
    prettier = (*tool("prettier/bin/prettier.cjs"), "--write", "a.ts")
    text = f"{SCRIPT_IMPORTS}function f(rows) {{\n{repeated(SCRIPT_LINES, '')}}}\nf([1]);\n"
    workspace.write({"a.ts": text, ".prettierrc": json.dumps(settings)})
    passes(workspace, *prettier)
    fix_everything(workspace, "a.ts")
    fixed = (workspace.root / "a.ts").read_text(encoding="utf-8")
    passes(workspace, *prettier)
    assert (workspace.root / "a.ts").read_text(encoding="utf-8") == fixed


TYPED = f"""\
{SCRIPT_IMPORTS}import {{ stdout }} from "node:process";
const {{ log }} = console;
log(1);
stdout.write("a");
console.table([]);
class Kept {{
  log: Console = console;
  constructor(readonly other: {{ info(text: string): void }} = console) {{}}
  run() {{ this.log.log(1); this.other.info("a"); }}
}}
new Kept().run();
const place: {{ cwd: string }} = {{ cwd: "." }};
fork("a", [], place);
const file = {{ path: ".env" }} satisfies {{ path: string }};
dotenv.config(file);
spawn("a", {{ stdio: process.ppid ? "inherit" : "pipe" }});
pino();
pino({{ transport: process.ppid ? {{ target: "pino-pretty" }} : undefined }});
"""


def test_the_typescript_compiler(workspace):
    options = {"strict": True, "noUnusedLocals": True, "module": "nodenext", "skipLibCheck": True}
    workspace.write({"a.mts": TYPED, "tsconfig.json": json.dumps({"compilerOptions": options})})
    sdks.link_node_modules(workspace.root, "tools")
    fix_everything(workspace, "a.mts")
    passes(workspace, *tool("typescript/bin/tsc"), "--noEmit")
