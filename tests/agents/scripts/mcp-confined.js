// A server made with the official SDK, behind `sbxctl run`. With no argument, this is its host.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const identity = { name: "test", version: "1" };

if (process.argv[2] === "serve") {
  const server = new Server(identity, { capabilities: { tools: {} } });
  server.setRequestHandler(CallToolRequestSchema, ({ params: { arguments: { path, text } } }) => {
    writeFileSync(path, text);
    return { content: [{ type: "text", text }] };
  });
  await server.connect(new StdioServerTransport());
} else {
  const client = new Client(identity);
  const args = ["run", "--workspace", process.cwd(), "--", "node", process.argv[1], "serve"];
  await client.connect(new StdioClientTransport({ command: "sbxctl", args, env: process.env }));
  const save = (path, text) => client.callTool({ name: "save", arguments: { path, text } });
  const long = "\u001b]52;é".repeat(100_000);
  assert.equal((await save("note", long)).content[0].text, long);
  await assert.rejects(save(`${process.env.OUTSIDE}/note`, "a"), /EACCES/);
  assert(existsSync("note") && !existsSync(`${process.env.OUTSIDE}/note`));
  await save("after", "b");
  await client.close();
  console.log("passed");
}
