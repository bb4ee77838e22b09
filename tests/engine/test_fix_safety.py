"""A fix is safe only if nothing but the server takes the line's output."""

import pytest
from expectations import report_of
from tiny_servers import WITH_HELPER, server

PROJECT = '<Project Sdk="Microsoft.NET.Sdk">{}</Project>'
PROGRAM = PROJECT.format(
    "<PropertyGroup><OutputType>Exe</OutputType><ImplicitUsings>enable</ImplicitUsings>"
    '</PropertyGroup><ItemGroup><ProjectReference Include="../Core/Core.csproj"/></ItemGroup>'
)
DOTNET = {
    "Core/Core.csproj": PROJECT.format(""),
    "Core/Ledger.cs": """\
using System;
public static class Ledger {
    public static void Show(string row) { Console.WriteLine("row " + row); }
    public static void ShowAll() { Show("first"); }
}
""",
    "Server/Server.csproj": PROGRAM,
    "Server/Program.cs": """\
var builder = Host.CreateEmptyApplicationBuilder(null);
builder.Services.AddMcpServer().WithStdioServerTransport().WithToolsFromAssembly();
await builder.Build().RunAsync();
[McpServerToolType]
class Tools { [McpServerTool] public static void Find(string row) { Ledger.Show(row); } }
""",
}
IMPORTABLE = server('print("ping")').replace("mcp.run()", 'if __name__ == "__main__": mcp.run()')
NODE = {
    "server.mjs": """\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { load } from "./helper.mjs";
const server = new McpServer({ name: "a", version: "1" });
server.tool("ping", () => load());
await server.connect(new StdioServerTransport());
""",
    "helper.mjs": 'export function load() { console.log("loading"); }\n',
}

SHARED = {
    "one wrapper runs all commands": (
        {
            "cli.mjs": NODE["server.mjs"]
            .replace('import { load } from "./helper.mjs"', 'import { Command } from "commander"')
            .replace("load()", '"pong"')
            .replace("await server", "const serve = () => server")
            + """\
const program = new Command();
function add(name, run) {
  program.command(name).action(async () => console.log(await run()));
}
add("list", () => "rows");
add("serve", serve);
program.parse();
""",
        },
        "Other commands run this line too, through the same wrapper.",
    ),
    "a tool captures it": (
        {
            **WITH_HELPER,
            "server.py": server(
                "helper.load()",
                "with contextlib.redirect_stdout(io.StringIO()) as text:",
                "    helper.load()",
                "return text.getvalue()",
                imports="import contextlib, io, helper",
            ),
        },
        "The redirect at server.py:7 also takes this line's output.",
    ),
    "a script calls the tool": (
        {"server.py": IMPORTABLE, "show.py": "from server import ping\nping()\n"},
        "show.py may also run this line.",
    ),
    "the module is a program too": (
        {
            **WITH_HELPER,
            "helper.py": WITH_HELPER["helper.py"] + 'if __name__ == "__main__":\n    load()\n',
        },
        "helper.py, as a program of its own, may also run this line.",
    ),
    "the server's own program prints and ends": (
        {
            **WITH_HELPER,
            "server.py": server(
                "helper.load()",
                imports="import helper, sys\nfor name in sys.argv[1:]: helper.load(); sys.exit()",
            ),
        },
        "A run that ends after server.py:2 without serving may also run this line.",
    ),
    "a console project shares the library": (
        {**DOTNET, "Cli/Cli.csproj": PROGRAM, "Cli/Program.cs": "Ledger.ShowAll();\n"},
        "Cli/Program.cs may also run this line.",
    ),
}
UNSHARED = {
    "a tool": {"server.py": IMPORTABLE},
    "a helper": WITH_HELPER,
    "a helper with a test": {**WITH_HELPER, "tests/test_a.py": "import helper\nhelper.load()\n"},
    "a namesake elsewhere": {**WITH_HELPER, "other.py": "def load(): pass\nload()\n"},
    "a module": NODE,
    "a library": DOTNET,
}


def only_finding(workspace, files):
    workspace.write(files)
    (finding,) = report_of(workspace.root).findings
    return finding


@pytest.mark.parametrize("name", SHARED)
def test_an_unsafe_fix_says_what_else_takes_the_output(workspace, name):
    files, reason = SHARED[name]
    finding = only_finding(workspace, files)
    assert not finding.fix.safe
    assert finding.repair.doubt == reason


@pytest.mark.parametrize("name", UNSHARED)
def test_an_ordinary_fix_is_safe(workspace, name):
    assert only_finding(workspace, UNSHARED[name]).fix.safe
