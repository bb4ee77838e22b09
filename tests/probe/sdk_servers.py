"""A correct server on each SDK, with one read-only tool. The benchmark runs them too."""

import os
import subprocess
from contextlib import contextmanager

import sdks

_PYTHON = """\
from {module} import {name} as Server

server = Server("adder")

@server.tool(annotations={{"readOnlyHint": True}})
def add(a: int, b: int) -> int:
    return a + b

server.run()
"""
_TOOL = """\
import { z } from "zod";
const server = new McpServer({ name: "adder", version: "1.0.0" });
const inputSchema = z.object({ a: z.number(), b: z.number() });
const outputSchema = z.object({ sum: z.number() });
server.registerTool("add", { inputSchema, outputSchema, annotations: { readOnlyHint: true } },
  ({ a, b }) => ({ content: [], structuredContent: { sum: a + b } }));
"""
_NODE = {
    "typescript1": f"""\
import {{ McpServer }} from "@modelcontextprotocol/sdk/server/mcp.js";
import {{ StdioServerTransport }} from "@modelcontextprotocol/sdk/server/stdio.js";
{_TOOL}await server.connect(new StdioServerTransport());
""",
    "typescript2": f"""\
import {{ McpServer }} from "@modelcontextprotocol/server";
import {{ serveStdio }} from "@modelcontextprotocol/server/stdio";
{_TOOL}serveStdio(() => server);
""",
    "fastmcp-node": """\
import { FastMCP } from "fastmcp";
import { z } from "zod";
const server = new FastMCP({ name: "adder", version: "1.0.0" });
const parameters = z.object({ a: z.number(), b: z.number() });
server.addTool({ name: "add", parameters, annotations: { readOnlyHint: true },
  execute: async ({ a, b }) => String(a + b) });
await server.start();
""",
}
_SOCKET = """\
import socket, uvicorn
listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
"""
_SERVE = """
print(url, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
"""
_BOTH = "app = server.streamable_http_app()\napp.router.routes += server.sse_app().routes"
_PYTHON_WEB = {
    "mcp1": _PYTHON.format(module="mcp.server", name="FastMCP").replace("server.run()", _BOTH),
    "mcp2": _PYTHON.format(module="mcp.server", name="MCPServer").replace("server.run()", _BOTH),
    # Its provider runs on the Python SDK's own authorization server.
    "fastmcp4": """\
from fastmcp import FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from mcp.server.auth.settings import ClientRegistrationOptions
options = ClientRegistrationOptions(enabled=True)
auth = InMemoryOAuthProvider(base_url=url, client_registration_options=options)
app = FastMCP("guarded", auth=auth).http_app()
""",
}
# Keeps a server to a free loopback port, whichever it asks for.
_LOOPBACK = """\
import { Server } from "node:net";
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  const announce = () => console.log(`http://127.0.0.1:${this.address().port}`);
  return listen.call(this, 0, "127.0.0.1", announce);
};
"""
_EXPRESS = """\
import express from "express";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
async function connected(sessionIdGenerator) {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator });
  await new McpServer({ name: "web", version: "1" }).connect(transport);
  return transport;
}
const app = express();
const listener = app.listen();
await new Promise((resolve) => listener.prependListener("listening", resolve));
"""
_NODE_WEB = {
    "shared": _EXPRESS
    + """\
const transport = await connected(() => crypto.randomUUID());
app.all("/mcp", (request, response) => transport.handleRequest(request, response));
""",
    "reused": _EXPRESS
    + """\
const transport = await connected();
app.all("/mcp", (request, response) => transport.handleRequest(request, response));
""",
    "typescript1": _EXPRESS
    + """\
import { DemoInMemoryAuthProvider }
  from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
const provider = new DemoInMemoryAuthProvider();
const issuerUrl = new URL(`http://127.0.0.1:${listener.address().port}`);
app.use(mcpAuthRouter({ provider, issuerUrl, resourceServerUrl: new URL("/mcp", issuerUrl) }));
app.all("/mcp", requireBearerAuth({ verifier: provider }), async (request, response) =>
  (await connected()).handleRequest(request, response));
""",
    # No SDK's own issuer grants client credentials, so this server trusts a separate one.
    "oidc": _EXPRESS
    + """\
import Provider from "oidc-provider";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthMetadataRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
const origin = `http://127.0.0.1:${listener.address().port}`;
const getResourceServerInfo = () => ({ scope: "read write" });
const grant = { grant_types: ["client_credentials"], response_types: [] };
const issuer = new Provider(`${origin}/realm`, {
  clients: [{ client_id: "robot", client_secret: "hush +:%secret", ...grant }],
  features: { clientCredentials: { enabled: true }, resourceIndicators: { getResourceServerInfo } },
});
async function verifyAccessToken(token) {
  const { aud, exp, scope } = await issuer.ClientCredentials.find(token);
  return { scopes: aud === `${origin}/mcp` ? scope.split(" ") : [], expiresAt: exp };
}
app.use("/realm", issuer.callback());
app.use(mcpAuthMetadataRouter({
  oauthMetadata: { issuer: issuer.issuer }, resourceServerUrl: new URL("/mcp", origin) }));
app.all("/mcp", requireBearerAuth({ verifier: { verifyAccessToken }, requiredScopes: ["read"] }),
  async (request, response) => (await connected()).handleRequest(request, response));
""",
}
NAMES = ["mcp1", "mcp2", "fastmcp2", "fastmcp3", "fastmcp4", *_NODE, "everything"]
# fastmcp otherwise asks its registry for a newer release at start-up.
ENV = {"FASTMCP_CHECK_FOR_UPDATES": "off"}


def command_for(name, folder):
    """Write the server into `folder`, and give the command that starts it."""
    if name == "everything":
        package = os.path.join(sdks.node_modules(), "@modelcontextprotocol", "server-everything")
        return [sdks.node(), os.path.join(package, "dist", "index.js")]
    if name in _NODE:
        sdks.link_node_modules(folder)
        (folder / "server.mjs").write_text(_NODE[name], encoding="utf-8")
        return [sdks.node(), "server.mjs"]
    module = "fastmcp" if name.startswith("fast") else "mcp.server"
    source = _PYTHON.format(module=module, name="MCPServer" if name == "mcp2" else "FastMCP")
    (folder / "server.py").write_text(source, encoding="utf-8")
    return [sdks.python_with(name), "server.py"]


@contextmanager
def web_server(name, folder):
    """Run a server on HTTP and give its origin. Other names are transports of `everything`."""
    if name in _PYTHON_WEB:
        command = [sdks.python_with(name), "-c", _SOCKET + _PYTHON_WEB[name] + _SERVE]
    else:
        (folder / "loopback.mjs").write_text(_LOOPBACK, encoding="utf-8")
        command = [sdks.node(), "--import", "./loopback.mjs"]
        if name in _NODE_WEB:
            sdks.link_node_modules(folder, name if name in sdks.NODE else "default")
            (folder / "web.mjs").write_text(_NODE_WEB[name], encoding="utf-8")
            command.append("web.mjs")
        else:
            command += [command_for("everything", folder)[1], name]
    env = os.environ | ENV
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield next(line.strip() for line in child.stdout if line.startswith("http://"))
        finally:
            child.kill()
