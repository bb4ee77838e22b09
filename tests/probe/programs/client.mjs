// Uses each server of a JSON table with an official TypeScript client, and prints what went wrong.
import { readFileSync } from "node:fs";

console.debug = console.error; // Stdout holds the table.
const second = process.argv[2] === "2";
const modules = second
  ? ["client", "client/stdio"]
  : ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"];
const loaded = await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)));
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign({}, ...loaded);

async function use(client, server, seconds) {
  const options = { timeout: seconds * 1000 };
  const transport = Array.isArray(server)
    ? new StdioClientTransport({ command: server[0], args: server.slice(1) })
    : new StreamableHTTPClientTransport(new URL(server));
  await client.connect(transport, options);
  const names = [];
  let cursor;
  for (let pages = 0; pages === 0 || cursor !== undefined; pages++) {
    if (pages === 10) throw new Error("the list does not end");
    const page = await client.listTools(pages ? { cursor } : undefined, options);
    names.push(...page.tools.map((tool) => tool.name));
    cursor = page.nextCursor;
  }
  if (!names.includes("work")) throw new Error("the tool is not listed");
  await client.callTool({ name: "work", arguments: {} }, ...(second ? [] : [undefined]), options);
}

const pending = Object.entries(JSON.parse(readFileSync(0, "utf8")));
const refusals = {};
async function work() {
  for (let next; (next = pending.pop()); ) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
    await use(client, ...next[1]).catch((error) => (refusals[next[0]] = String(error).slice(0, 300)));
    await client.close();
  }
}
await Promise.all([work(), work(), work(), work()]);
process.stdout.write(JSON.stringify(refusals), () => process.exit());
