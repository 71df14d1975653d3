import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";

import { Admin, Client, approverEntry, entry, fails, killDaemon, later, outside, until } from "./scene.js";

const sbxd = `${execFileSync("sh", ["-c", "command -v sbxd"])}`.trim();
const withVariables = (more, options) => new Client({ env: { ...process.env, ...more }, ...options });

function plant(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/sbxd`, `#!/bin/sh\n: > ${outside}/planted; echo no >&2; exit 2`, { mode: 0o755 });
  return folder;
}

test("an sbxd that a command could have planted is passed over", async () => {
  symlinkSync(plant(`${process.cwd()}/bin`), `${outside}/into-workspace`);
  symlinkSync(plant(`${outside}/chosen`), "link");
  symlinkSync(`${process.cwd()}/link`, `${outside}/through-workspace`);
  mkdirSync(`${outside}/other/.git`, { recursive: true });
  const exposed = [
    plant("."), "", "../outside/chosen", `${process.cwd()}/bin`, `${outside}/into-workspace`,
    `${outside}/through-workspace`, plant(`${outside}/node_modules/.bin`), plant(`${outside}/other/bin`),
  ].join(":");
  const session = withVariables({ PATH: exposed }).session({ cwd: `${outside}/other/sub` });
  await fails(session.run({ shell: "true" }), "daemon-unavailable", /could have planted/);
  assert.equal((await withVariables({ PATH: `${exposed}:${dirname(sbxd)}` }).status()).running, true);
  assert.ok(!existsSync(`${outside}/planted`));
  killDaemon();
  await fails(withVariables({ PATH: `${outside}/chosen` }).status(), "daemon-unavailable", /sbxd: no;/);
  assert.ok(existsSync(`${outside}/planted`));
});

test("without a daemon nothing runs, and a given path starts one", async () => {
  const run = (daemon) => withVariables({ PATH: "/bin" }, { daemon }).session().run({ shell: ": > ran" });
  await fails(run(false), "daemon-unavailable", /sbxd --detach/);
  await fails(run(`${outside}/missing`), "daemon-unavailable", /ENOENT/);
  assert.ok(!existsSync("ran"));
  await Promise.all([run(sbxd), run(sbxd), run(sbxd)]);
  assert.ok(existsSync("ran"));
});

test("the runtime directory is the one that sbxctl uses, and must be private", async () => {
  const { runtimeDirectory } = JSON.parse(execFileSync("sbxctl", ["status", "--json"]));
  const at = (SBX_RUNTIME_DIR) => withVariables({ SBX_RUNTIME_DIR }, { daemon: false }).status();
  assert.equal((await at("")).runtimeDirectory, runtimeDirectory);
  await fails(at("run"), "unsafe-runtime-directory", /absolute/);
  symlinkSync(runtimeDirectory, `${outside}/linked`);
  await fails(at(`${outside}/linked/`), "unsafe-runtime-directory", /no link/);
  mkdirSync(`${outside}/run`, 0o700);
  symlinkSync(`${runtimeDirectory}/broker.sock`, `${outside}/run/broker.sock`);
  await fails(at(`${outside}/run`), "unsafe-runtime-directory", /must be a socket/);
  chmodSync(runtimeDirectory, 0o710);
  await fails(at(runtimeDirectory), "unsafe-runtime-directory", /chmod 700/);
  chmodSync(runtimeDirectory, 0o700);
  assert.equal((await at(runtimeDirectory)).running, true);
});

test("a runtime directory may be too long for a socket's address", async () => {
  const env = { ...process.env, HOME: outside, SBX_RUNTIME_DIR: `${outside}/${"long".repeat(40)}` };
  assert.equal((await new Client({ env }).status()).runtimeDirectory, env.SBX_RUNTIME_DIR);
  execFileSync("sbxctl", ["shutdown"], { env });
});

test("a signal ends the wait for a daemon that is silent", async () => {
  mkdirSync(`${outside}/silent`, 0o700);
  const stop = new AbortController();
  const server = createServer((socket) => socket.on("data", () => stop.abort()));
  await once(server.listen(`${outside}/silent/broker.sock`), "listening");
  const parent = withVariables({ SBX_RUNTIME_DIR: `${outside}/silent` }, { daemon: false }).session();
  const run = parent.child({ name: "child" }).run({ shell: "true", signal: stop.signal });
  await assert.rejects(run, { name: "AbortError" });
  server.close();
});

test("another user's runtime directory is refused", async (context) => {
  const SBX_RUNTIME_DIR = `${process.env.XDG_RUNTIME_DIR}/sbx`;
  const other = process.geteuid() + 1;
  context.mock.method(process, "geteuid", () => other);
  const status = withVariables({ SBX_RUNTIME_DIR }, { daemon: false }).status();
  await fails(status, "unsafe-runtime-directory", /another user/);
});

test("a server that does not speak the protocol is an error", async () => {
  mkdirSync(`${outside}/mock`, 0o700);
  const server = createServer((socket) => socket.resume().end("nonsense\n"));
  await once(server.listen(`${outside}/mock/broker.sock`), "listening");
  const client = withVariables({ SBX_RUNTIME_DIR: `${outside}/mock` }, { daemon: false });
  await fails(client.status(), "parse-error");
  server.close();
});

test("a dying daemon fails the command once, and the next call recovers", async () => {
  const policyText = '{"filesystem": {"denyWrite": ["kept"]}}';
  const child = new Client().session({ name: "parent" }).child({ name: "child", policyText });
  await fails(child.run({ shell: "echo x >> count; echo; sleep 600", onOutput: killDaemon }), "disconnected");
  assert.equal((await child.run({ shell: "touch kept" })).verdict, "denied");
  assert.equal(readFileSync("count", "utf8"), "x\n");
  await Promise.all([child.describe(), child.describe(), child.describe()]);
  killDaemon();
  assert.equal((await child.check("write", "kept")).allowed, false);
  execFileSync("sbxctl", ["shutdown"]);
  assert.equal((await child.run({ shell: "touch other" })).exitCode, 0);
});

test("a call goes to a new daemon if the old one is ending with its sockets still open", async () => {
  const client = new Client();
  const { pid } = await client.status();
  process.kill(pid, "SIGSTOP");
  await until(() => /^State:\tT/m.test(readFileSync(`/proc/${pid}/status`, "utf8")));
  const run = client.session({ name: "late" }).run({ shell: "echo x >> once" });
  // By then the client has written to its kept connection.
  await nextTurn();
  process.kill(pid, "SIGKILL");
  assert.equal((await run).exitCode, 0);
  assert.equal(readFileSync("once", "utf8"), "x\n");
});

test("a call goes to a new daemon if the old one dies after its last reply", async () => {
  const client = new Client();
  const { pid } = await client.status();
  const status = client.status();
  killDaemon();
  assert.notEqual((await status).pid, pid);
});

test("a client and an approver leave a daemon that the user can no longer reach", async (t) => {
  const client = new Client();
  const session = client.session({ name: "moved" });
  const approver = new Admin().approver({ onQuestion: () => "once", onError: () => undefined });
  await approver.attach();
  const { pid, runtimeDirectory } = await client.status();
  // It keeps the old daemon alive.
  const old = await session.start({ shell: "touch early; sleep 600" });
  t.after(async () => {
    approver.detach();
    process.kill(pid, "SIGTERM");
    await Promise.allSettled([old.result]);
  });
  await Promise.all([session.describe(), until(() => existsSync("early"))]);
  rmSync(runtimeDirectory, { recursive: true });
  execFileSync("sbxctl", ["session", "open", "moved"]);
  execFileSync("sbxctl", ["deny", "write", "early", "--session", "moved"]);
  assert.equal((await session.run({ shell: "touch early" })).verdict, "denied");
  await approver.attach();
  assert.equal((await session.run({ argv: ["touch", `${outside}/asked`] })).exitCode, 0);
});

test("a client follows the runtime directory to another place", async (t) => {
  const env = { ...process.env };
  const client = new Client({ env });
  const before = await client.status();
  env.SBX_RUNTIME_DIR = `${outside}/elsewhere`;
  t.after(() => execFileSync("sbxctl", ["shutdown"], { env }));
  assert.notEqual((await client.status()).pid, before.pid);
});

test("closing a client cancels its runs", async () => {
  const [client, ready] = [new Client(), later()];
  const session = client.session({ name: "closing" });
  const run = await session.start({ shell: "echo; sleep 600", onOutput: ready.give });
  await ready;
  client.close();
  await fails(run.result, "closed");
  await fails(client.status(), "closed");
  await until(async () => (await new Client().session({ name: "closing" }).jobs()).length === 0);
});

test("Node waits for a call, and ends when the client and the approver are idle", () => {
  const script = `
    const { Client } = await import(${JSON.stringify(entry)});
    const { Admin } = await import(${JSON.stringify(approverEntry)});
    await new Admin().approver({ onQuestion: () => "deny" }).attach();
    const session = new Client().session({ workspace: ${JSON.stringify(process.cwd())} });
    await session.open();
    console.log((await session.run({ shell: "sleep 0.1" })).outcome);`;
  const words = ["--input-type=module", "-e", script];
  assert.equal(`${execFileSync(process.execPath, words, { cwd: import.meta.dirname })}`, "exited\n");
});
