// Scenes in which pi's user is asked, or changes the policy.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

import {
  agentDirectory, failed, play, put, runPiAlone, sbxctl, setPolicy, startPi, succeeded, tree,
} from "./pi-driver.js";

const outside = process.env.OUTSIDE;
const touch = (name) => ({ tool: "bash", input: { command: `touch ${outside}/${name}` } });

await play({
  async own() {
    const pi = await startPi();
    const other = spawnSync("sbxctl", ["run", "--session", "other", "touch", `${outside}/x`], { encoding: "utf8" });
    assert.match(other.stderr, /no approver was attached/);
    const [[mine]] = await Promise.all([pi.task(touch("x")), pi.answer("Allow once")]);
    succeeded(mine);
    assert.equal(pi.dialogs().length, 1);
    await pi.quit();
  },

  async withdrawn() {
    const pi = await startPi();
    const work = pi.task(touch("x"));
    const first = await pi.shown("select");
    sbxctl("deny", "read", "unrelated", "--session", sbxctl("status").sessions[0].name);
    assert.match((await pi.shown("notify")).message, /needs no answer.*stale-policy/);
    pi.send({ type: "extension_ui_response", id: first.id, value: "Allow for the session" });
    pi.send({ type: "extension_ui_response", id: (await pi.shown("select")).id, cancelled: true });
    failed((await work)[0], /refused/);
    assert(!existsSync(`${outside}/x`));
    await pi.quit();
  },

  async text() {
    const pi = await startPi();
    const command = `touch '${outside}/\x1b[2J\u202e\x9b\nA yes gives  nothing'`;
    const [, question] = await Promise.all([pi.tool("bash", { command }), pi.answer("Deny")]);
    assert.doesNotMatch(question.replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u);
    assert.match(question, /\[2J/);
    assert.equal(question.match(/^ *A yes gives/gm).length, 1);
    await pi.quit();
  },

  async alone() {
    const pi = await runPiAlone("work", [touch("x"), { tool: "bash", input: { command: "touch y" } }, { text: "." }]);
    const [refused, allowed] = pi.model.toolResults();
    failed(refused, /no approver was attached/);
    succeeded(allowed);
    // A sub-agent's prompt is a model's text.
    await runPiAlone(`/sandbox allow write ${outside} --always`, []);
    assert.deepEqual(sbxctl("grants").grants, []);
  },

  async subagent() {
    put(join(agentDirectory, "agents/worker.md"), "---\nname: worker\ndescription: works\n---\nWork.\n");
    const example = join(tree, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent");
    const pi = await startPi({ words: ["-e", join(example, "index.ts")] });
    put("private/a", "classified");
    await pi.sandbox("deny read private", true);
    let sessions;
    const work = pi.task(
      { tool: "subagent", input: { agent: "worker", task: "work" } },
      { tool: "bash", input: { command: "cat private/a || true" } },
      touch("x"),
      () => (({ sessions } = sbxctl("status")), { text: "the worker is done" }),
      touch("y"),
    );
    const question = await pi.answer("Allow for the session");
    await pi.answer("Deny");
    const [inherited, approved, report, parents] = await work;
    succeeded(inherited, /\[sbx\] +read /);
    succeeded(approved);
    succeeded(report, /the worker is done/);
    failed(parents, /refused/);
    const child = sessions.find((session) => session.parent !== null);
    assert(question.includes(child.name));
    assert.deepEqual(sbxctl("status").sessions.map((session) => session.name), [child.parent]);
    await pi.quit();
  },

  async sandbox() {
    const pi = await startPi({ words: ["--sbx-profile", "read-only"] });
    assert.match(await pi.sandbox(""), /profile read-only.*Commands run in a sandbox/s);
    assert.match(await pi.sandbox("check write a"), /^Refused: write .*work\/a/);
    await pi.sandbox("profile workspace", false);
    assert.match(await pi.sandbox("check write a"), /^Refused/);
    await pi.sandbox("profile workspace", true);
    assert.match(await pi.sandbox("check write a"), /^Allowed/);

    await pi.task([{ text: `/sandbox allow write ${outside}` }, { tool: "sandbox", input: {} }]);
    assert.deepEqual(sbxctl("grants").grants, []);
    put(`${outside}/a b/old`, "");
    const [id] = /g\d+/.exec(await pi.sandbox(`allow write ${outside}/a b`, true));
    succeeded(await pi.tool("write", { path: `${outside}/a b/new`, content: "" }));
    assert.match(await pi.sandbox(""), new RegExp(`${id} +allow write .*outside/a b`));
    await pi.sandbox(`revoke ${id}`, true);
    assert.match(await pi.sandbox(`check write ${outside}/a b`), /^Refused/);
    await pi.sandbox("allow write ~/notes --always", true);
    assert.deepEqual(sbxctl("grants").grants.map((grant) => grant.scope), ["always"]);
    assert.match(await pi.sandbox("check write ~/notes/a"), /^Allowed/);

    setPolicy({ filesystem: { denyWrite: ["a"] } });
    await pi.sandbox("reload", true);
    assert.match(await pi.sandbox("check write a"), /^Refused/);
    assert.match(await pi.sandbox("alow write x"), /\/sandbox allow/);
    assert.match(await pi.sandbox("allow write"), /\/sandbox allow/);
    assert.match(await pi.sandbox("profile nothing", true), /nothing/);
    await pi.quit();
  },
});
