"""Runs a fix on a small server. In a case, `«old→new»` marks what the fix must change."""

import re
from textwrap import dedent

from mcplint.lint import Options
from mcplint.lint.fixing import Fixing

_MARK = re.compile("«(.*?)→(.*?)»", re.DOTALL)
_SERVING = {
    "py": "\nfrom mcp.server.fastmcp import FastMCP\nFastMCP('t').run()\n",
    "ts": (
        '\nimport { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\n'
        'import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";\n'
        'await new McpServer({ name: "t" }).connect(new StdioServerTransport());\n'
    ),
    "cs": "",
    "go": "",
}
_PROJECT = (
    '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
    "<ImplicitUsings>enable</ImplicitUsings></PropertyGroup></Project>"
)


def sides(case):
    """Give the text before and after the fix."""
    return [dedent(_MARK.sub(side, case)).lstrip("\n") for side in (r"\1", r"\2")]


def fixed(workspace, ending, text, unsafe):
    name = f"server.{ending}"
    workspace.write({name: text + _SERVING[ending]})
    if ending == "cs":
        workspace.write({"server.csproj": _PROJECT})
    fixing = Fixing(Options((str(workspace.root),), cache=False), unsafe)
    rules = {finding.rule for finding in fixing.before.report.findings}
    assert rules & {"MCP101", "MCP102", "MCP103", "MCP104", "MCP202"}, "the case has no finding"
    left = fixing.save().report.findings
    assert not fixing.refused
    text = (workspace.root / name).read_text(encoding="utf-8")
    return text.removesuffix(_SERVING[ending]), left


def check_safe(workspace, ending, case):
    before, after = sides(case)
    assert fixed(workspace, ending, before, unsafe=False) == (after, [])


def check_unsafe(workspace, ending, case):
    before, after = sides(case)
    assert fixed(workspace, ending, before, unsafe=False)[0] == before
    assert fixed(workspace, ending, before, unsafe=True) == (after, [])


def check_refused(workspace, ending, case):
    before, _ = sides(case)
    text, left = fixed(workspace, ending, before, unsafe=True)
    assert (text, [finding.fix for finding in left if finding.fix]) == (before, [])
