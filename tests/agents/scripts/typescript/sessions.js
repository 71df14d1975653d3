import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { test } from "node:test";

import { Admin, Client, fails, killDaemon, outside } from "./scene.js";

const client = new Client();

test("a session answers before anything has run in it", async () => {
  const session = client.session({ name: "asked" });
  assert.equal((await session.check("write", "file")).allowed, true);
  assert.equal((await session.check("write", `${outside}/file`)).allowed, false);
  assert.ok((await session.describe()).description.includes(process.cwd()));
  assert.equal((await session.policy()).workspace, process.cwd());
  assert.equal((await session.validate()).profile, "workspace");
  await fails(client.session({ name: "asked", profile: "read-only" }).open(), "session-conflict");
  await fails(client.session({ policyText: '{"nets": 1}' }).run({ shell: "true" }), "invalid-policy", /nets/);
});

test("a child narrows its parent, and closes with it", async () => {
  mkdirSync("src");
  const parent = client.session();
  const child = parent.child({ name: "child", policyText: '{"filesystem": {"denyWrite": ["src"]}}' });
  assert.equal((await child.run({ shell: "touch src/a" })).verdict, "denied");
  assert.equal((await child.run({ shell: "touch a" })).exitCode, 0);
  assert.equal((await parent.run({ shell: "touch src/a" })).exitCode, 0);
  await parent.close();
  await fails(child.run({ shell: "true" }), "closed");
  await child.close();
  assert.deepEqual((await client.sessions()).map(({ name }) => name), ["asked"]);
});

test("declared commands run where others are refused", async () => {
  const commands = { mode: "off", declared: { say: "echo {{word}}" } };
  const session = client.session({ policyText: JSON.stringify({ commands }) });
  assert.equal((await session.run({ shell: "echo a" })).outcome, "refused");
  assert.equal(`${(await session.run({ declared: "say", values: { word: "a" } })).stdout}`, "a\n");
});

test("a wrong option is an error that says what to send, and nothing runs", async () => {
  const session = client.session();
  const shell = "touch ran";
  const wrong = [
    [() => session.run({ shell, timout: 1 }), /no option "timout"; it takes .*timeout/],
    [() => session.run({ shell, timeout: "1" }), /"timeout" must be a finite number/],
    [() => session.run({ shell, timeout: NaN }), /"timeout" must be/],
    [() => session.run({ shell, timeout: -1 }), /"timeout" must be a positive/],
    [() => session.run({ shell, timeout: null }), /"timeout" must be/],
    [() => session.run({ shell, unsandboxed: "false" }), /true or false/],
    [() => session.run({ shell, reason: "why" }), /"reason" is only for/],
    [() => session.run({ shell, values: {} }), /"values" is only for/],
    [() => session.run({ shell, argv: ["true"] }), /only one/],
    [() => session.run({ shell, env: { A: 1 } }), /"env" must be/],
    [() => session.run({ shell, env: new Map() }), /"env" must be/],
    [() => session.run({ shell, shape: { line: 5 } }), /no option "line"/],
    [() => session.run({ shell, stdin: true }), /use "input"/],
    [() => session.run({ shell, cwd: "" }), /empty/],
    [() => session.run({ shell, onOutput() {}, maxOutput: 1 }), /excludes/],
    [() => session.run({ shell: `${shell}\ud800` }), /well-formed/],
    [() => session.run({ shell: `${shell}\0` }), /NUL/],
    [() => session.run({ argv: shell }), /must be an array/],
    [() => session.run(shell), /takes an object/],
    [() => session.startJob({ shell, onOutput() {} }), /no option "onOutput"/],
    [() => session.check("wrote", "a"), /write/],
    [() => session.request("write", outside), /"reason"/],
    [() => session.child({ name: "a", profile: "workspace" }), /no option "profile"/],
    [() => session.child({}), /"name"/],
    [() => client.session({ policy: "a" }), /policyFile/],
    [() => client.session({ existing: true }), /"name"/],
    [() => client.job("r1").kill("SIGNONE"), /SIGINT/],
    [() => new Client({ daemon: "sbxd" }), /absolute/],
    [() => new Admin().allow(session, "write", outside, { for: 5 }), /seconds/],
    [() => new Admin().approver({}), /"onQuestion"/],
  ];
  for (const [call, message] of wrong) await fails(call, "invalid-params", message);
  await fails(session.run({ shell: shell.padEnd(17 << 20) }), "limit-exceeded");
  assert.ok(!existsSync("ran"));
  await session.run({ shell, timeout: undefined });
  assert.ok(existsSync("ran"));
});

test("a session that must exist outlasts the daemon, and no call opens it once it is closed", async () => {
  const opener = client.session({ name: "kept", profile: "read-only" });
  const session = client.session({ name: "kept", existing: true });
  await opener.open();
  assert.equal((await session.run({ shell: "true" })).profile, "read-only");
  killDaemon();
  assert.equal((await session.run({ shell: "touch wider" })).verdict, "denied");
  await client.session({ name: "kept" }).close();
  const calls = [
    () => session.run({ shell: "touch wider" }),
    () => session.startJob({ shell: "touch wider" }),
    () => session.request("write", "wider", "why"),
    () => session.describe(),
    () => session.open(),
  ];
  for (const call of calls) await fails(call, "unknown-session");
  assert.deepEqual(await client.sessions(), []);
  await opener.open();
  assert.equal((await session.run({ shell: "touch wider" })).verdict, "denied");
});
