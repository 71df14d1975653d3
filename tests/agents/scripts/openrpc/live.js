// The recorded conversations are older than some fields, so today's daemon is held to the description too.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createConnection } from "node:net";
import { createInterface } from "node:readline";

import { checkCall, checkNotification, description } from "./description.js";

const socket = createConnection(`${process.env.XDG_RUNTIME_DIR}/sbx/admin.sock`);
const arrivals = new EventEmitter();
const seen = new Set();
let lastId = 0;

createInterface(socket).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.method) checkNotification(message);
  if (message.method) seen.add(message.params.event ?? message.method);
  arrivals.emit(message.params?.event ?? message.method ?? `${message.id}`, message);
});

async function call(method, params = {}) {
  const id = ++lastId;
  socket.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  const [reply] = await once(arrivals, `${id}`);
  assert.equal(reply.error, undefined);
  checkCall({ method, params }, reply);
  return reply.result;
}

const policyText = JSON.stringify({
  network: { mode: "allowlist", allowedDomains: ["example.test"], hosts: { "example.test": "127.0.0.1" } },
  commands: {
    deny: ["shred *"], declared: { say: "echo {{word}}" }, unsandboxed: "ask",
    guard: ["/bin/echo", "allow"], guardMode: "shadow",
  },
  actions: { greet: { run: ["/bin/echo", "hi"] } },
});
const session = { name: "app", policyText };
const here = { session, cwd: process.cwd(), env: Object.entries(process.env).map((pair) => pair.join("=")) };

async function run(params) {
  const finished = once(arrivals, "run.finished");
  const started = await call("run.start", { ...here, ...params });
  await finished;
  return started.run;
}

await call("hello", { protocol: 1 });
await call("events.subscribe");
await call("approver.attach");
arrivals.on("ask", async ({ params: { id, kind } }) => {
  await call("daemon.status");
  await call("approver.answer", { id, choice: kind === "file" ? "once" : "deny" });
});
await run({ shell: 'seq 99; touch a "$OUTSIDE/a"; sbxctl action greet; kill $$', shape: { lines: 5 } });
await run({ shell: "true", unsandboxed: true, reason: "to be asked" });
await run({ shell: "shred a" });
await call("run.wait", { run: await run({ shell: "sleep 0.1 &" }) });
const job = await call("run.start", { ...here, shell: "true", background: true, terminal: {} });
await call("run.wait", { run: job.run });
await call("run.list", { ended: true });
await call("policy.check", { ...here, operation: "command", target: "echo a | shred b" });
await call("policy.check", { ...here, operation: "host", target: "example.test" });
for (const method of ["policy.show", "policy.validate", "session.show", "project.show"]) {
  await call(method, here);
}
await call("grant.add", { ...here, effect: "deny", operation: "read", target: "a", always: true });
await call("undo.begin", { ...here, paths: [`${process.cwd()}/a`] });
await call("policy.reload");
await call("session.close", here);
const { entries } = await call("ledger.read");
socket.end();

const types = [...new Set(entries.map(({ type }) => type))].sort();
assert.deepEqual(types, ["grant", "guard", "job", "policy", "question", "refusal", "run"]);
const events = description.components.schemas.Event.oneOf.map(({ properties }) => properties.event.enum[0]);
assert.deepEqual(events.filter((event) => !seen.has(event)), []);
