"""The smallest servers that the tests of the command need."""


def server(*body, imports="import os, sys"):
    """Give a stdio server whose one tool has these lines, from line 6 on."""
    lines = "".join(f"    {line}\n" for line in body or ["pass"])
    return (
        f"{imports}\n"
        "from mcp.server.fastmcp import FastMCP\n"
        "mcp = FastMCP('tiny')\n"
        "@mcp.tool()\n"
        "def ping():\n"
        f"{lines}"
        "mcp.run()\n"
    )


NOISY = server('print("ping")')
WARNED = server('if os.environ.get("DEBUG"):', '    print("ping")')
WITH_HELPER = {
    "server.py": server("helper.load()", imports="import helper"),
    "helper.py": 'def load():\n    print("loading")\n',
}


def node_server(body, before=""):
    """Give a Node stdio server whose one tool runs `body`."""
    return (
        f"{before}\n"
        'import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\n'
        'import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";\n'
        'const server = new McpServer({ name: "tiny", version: "1" });\n'
        f'server.tool("ping", () => {{ {body} }});\n'
        "await server.connect(new StdioServerTransport());\n"
    )
