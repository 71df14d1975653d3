import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { Admin, Client, fails, killDaemon, later, outside } from "./scene.js";

const admin = new Admin();
const session = new Client().session({ name: "app" });
const write = { shell: 'touch "$OUTSIDE/file"' };

async function attach(context, onQuestion) {
  const errors = [];
  const approver = admin.approver({ session: "app", onQuestion, onError: (error) => errors.push(error) });
  context.after(() => approver.detach());
  await Promise.all([approver.attach(), approver.attach()]);
  return { approver, errors };
}

test("a held write follows the answer, and whatever is no answer means no", async (context) => {
  const answers = [() => "deny", () => "yes", () => undefined, () => assert.fail("broken"), () => "once"];
  const { errors } = await attach(context, (question) => {
    assert.equal(question.target, `${outside}/file`);
    return answers.shift()();
  });
  while (answers.length > 1) assert.equal((await session.run(write)).violations[0].approval, "refused");
  assert.deepEqual(errors.map(({ code }) => code), ["invalid-choice", "invalid-params", "ERR_ASSERTION"]);
  assert.ok(!existsSync(`${outside}/file`));
  const heard = [];
  const onWaiting = ({ when }) => heard.push(when);
  const onResumed = ({ approval }) => heard.push(approval);
  const result = await session.run({ ...write, onWaiting, onResumed });
  assert.deepEqual([result.exitCode, heard], [0, ["in-place", "granted"]]);
});

test("after a retry, the output is the second attempt's", async (context) => {
  mkdirSync(`${process.env.HOME}/.aws`);
  writeFileSync(`${process.env.HOME}/.aws/config`, "made up\n");
  await attach(context, ({ retry }) => ({ choice: "once", retry }));
  const onRetry = context.mock.fn();
  const result = await session.run({ shell: "echo try; cat ~/.aws/config", onRetry });
  assert.deepEqual([`${result.stdout}`, result.attempts, onRetry.mock.callCount()], ["try\nmade up\n", 2, 1]);
});

test("an aborted request takes its dialog down", async (context) => {
  const shown = later();
  const { errors } = await attach(context, async ({ reason }, signal) => {
    if (reason === "second") return "session";
    await once(signal, "abort", shown.give(signal));
    return "always";
  });
  const stop = new AbortController();
  const request = session.request("write", `${outside}/asked`, "first", { signal: stop.signal });
  const dialog = await shown;
  stop.abort();
  await assert.rejects(request, { name: "AbortError" });
  assert.equal((await session.request("write", `${outside}/asked`, "second")).granted, true);
  assert.deepEqual([dialog.aborted, errors], [true, []]);
  assert.deepEqual((await admin.grants(session)).grants.map(({ scope }) => scope), ["session"]);
});

test("grants, the profile and a reload change the session", async () => {
  writeFileSync(`${outside}/policy.json`, "{}");
  const changed = new Client().session({ name: "changed", policyFile: `${outside}/policy.json` });
  const may = async (path) => (await changed.check("write", path)).allowed;
  const { id } = await admin.allow(changed, "write", `${outside}/given`, { seconds: 600 });
  await admin.deny(changed, "write", "kept");
  assert.deepEqual([await may(`${outside}/given`), await may("kept"), await may("a")], [true, false, true]);
  await admin.revoke(id);
  assert.equal(await may(`${outside}/given`), false);
  await fails(admin.revoke(id), "unknown-grant");
  writeFileSync(`${outside}/policy.json`, '{"filesystem": {"denyWrite": ["a"]}}');
  assert.equal((await admin.reload(changed))[0].reloaded, true);
  assert.deepEqual([await may("a"), await may("b")], [false, true]);
  await admin.setProfile("changed", "read-only");
  assert.equal(await may("b"), false);
});

test("an approver attaches to a new daemon, and gets nothing once detached", async (context) => {
  const { approver, errors } = await attach(context, () => "once");
  killDaemon();
  await approver.attach();
  assert.deepEqual(errors.map(({ code }) => code), ["disconnected"]);
  assert.equal((await session.run(write)).exitCode, 0);
  approver.detach();
  assert.equal(approver.attached, false);
  assert.equal((await session.run(write)).violations[0].approval, "no-approver");
});
