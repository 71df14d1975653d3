// sandbox-runtime as an agent embeds it: set up once, then asked to wrap each command.
// It takes the library's path and a policy file, and answers JSON-RPC calls that each have a command.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const [library, policy] = process.argv.slice(2);
const { SandboxManager } = await import(library);

async function run(command) {
  const wrapped = await SandboxManager.wrapWithSandbox(command);
  const child = spawn(wrapped, { shell: true, stdio: ["ignore", "pipe", "pipe"] });
  let bytes = 0;
  let beginning = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      beginning ||= chunk.toString("latin1", 0, 300);
      bytes += chunk.length;
    });
  }
  const [status] = await once(child, "close");
  SandboxManager.cleanupAfterCommand();
  return { succeeded: status === 0, bytes, beginning };
}

await SandboxManager.initialize(JSON.parse(readFileSync(policy, "utf8")));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, params } = JSON.parse(line);
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: await run(params.command) })}\n`);
}
await SandboxManager.reset();
