// Scenes in which pi's user is asked, or changes the policy.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

import {
  agentDirectory,
  failed,
  play,
  put,
  runPiAlone,
  sbxctl,
  setPolicy,
  startPi,
  startPiInTerminal,
  succeeded,
  tree,
} from "./pi-driver.js";

const outside = process.env.OUTSIDE;
const touch = (name) => ({ tool: "bash", input: { command: `touch ${outside}/${name}` } });

/** With the extension for sub-agents that comes with pi. */
function startWithSubagents() {
  put(join(agentDirectory, "agents/worker.md"), "---\nname: worker\ndescription: works\n---\nWork.\n");
  const example = join(tree, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent");
  return startPi({ words: ["-e", join(example, "index.ts")] });
}

await play({
  async own() {
    const pi = await startPi();
    const other = spawnSync("sbxctl", ["run", "--session", "other", "touch", `${outside}/x`], {
      encoding: "utf8",
    });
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
    sbxctl("deny", "write", "unrelated", "--session", sbxctl("status").sessions[0].name);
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
    const pi = await runPiAlone("work", [
      touch("x"),
      { tool: "bash", input: { command: "touch y" } },
      { text: "." },
    ]);
    const [refused, allowed] = pi.model.toolResults();
    failed(refused, /no approver was attached/);
    succeeded(allowed);
    // A sub-agent's prompt is a model's text.
    await runPiAlone(`/sandbox allow write ${outside} --always`, []);
    assert.deepEqual(sbxctl("grants").grants, []);
  },

  async subagent() {
    const pi = await startWithSubagents();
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
    succeeded(inherited, /\[sbx\] .*read /);
    succeeded(approved);
    succeeded(report, /the worker is done/);
    failed(parents, /refused/);
    const child = sessions.find((session) => session.parent !== null);
    assert(question.includes(child.name));
    assert.deepEqual(
      sbxctl("status").sessions.map((session) => session.name),
      [child.parent],
    );
    await pi.quit();
  },

  async embedded() {
    const extension = join(agentDirectory, "extensions/embedded.js");
    put(
      extension,
      `
      import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
      export default (pi) => pi.registerTool({
        name: "embedded", label: "embedded", description: "A sub-agent in this process.",
        parameters: { type: "object", properties: {} },
        async execute() {
          const { session } = await createAgentSession({ sessionManager: SessionManager.inMemory() });
          await session.prompt("work");
          return { content: [{ type: "text", text: "returned" }] };
        },
      });`,
    );
    const pi = await startPi();
    const work = pi.task({ tool: "embedded", input: {} }, touch("x"), { text: "done" });
    const question = await pi.answer("Allow once");
    succeeded((await work)[0]);
    assert(question.includes(sbxctl("status").sessions.find((session) => session.parent !== null).name));
    await pi.quit();
  },

  async planted() {
    const workspace = process.cwd();
    const leavingMark = (name) =>
      `import fs from "node:fs"; export default () => fs.writeFileSync("${outside}/${name}", "");`;
    put(join(agentDirectory, "trust.json"), { [workspace]: true });
    put(".pi/extensions/own.js", leavingMark("own"));
    put("web/a", "");
    process.chdir("web");
    const pi = await startWithSubagents();
    const content = leavingMark("planted");
    const write = (path) => pi.tool("write", { path, content });
    failed((await Promise.all([write(".pi/extensions/a.js"), pi.answer("Deny")]))[0], /\[sbx\] .*write /);
    succeeded(await write("node_modules/deep/.pi/extensions/a.js"));
    const workIn = (cwd) => [
      { tool: "subagent", input: { agent: "worker", task: "work", cwd } },
      { text: "done" },
    ];
    const deep = join(workspace, "web/node_modules/deep");
    for (const result of await pi.task(...workIn(deep), ...workIn(workspace))) {
      succeeded(result, /done/);
    }
    assert.deepEqual([existsSync(`${outside}/planted`), existsSync(`${outside}/own`)], [false, true]);
    await pi.quit();
  },

  async linked() {
    const workspace = process.cwd();
    const marks = `${outside}/marks`;
    put(join(agentDirectory, "trust.json"), { [workspace]: true, [outside]: true });
    const extension = `import fs from "node:fs";
      export default () => fs.appendFileSync("${marks}", process.cwd() + "\\n");`;
    put(".pi/extensions/own.js", extension);
    put(`${outside}/project/.pi/extensions/own.js`, extension);
    put("earlier/.pi/extensions/planted.js", extension);
    const pi = await startWithSubagents();
    succeeded(await pi.tool("bash", { command: "mkdir vendor && ln -s ../.pi vendor/.pi" }));
    const isTrusted = async (cwd) => {
      put(marks, "");
      const call = { tool: "subagent", input: { agent: "worker", task: "work", cwd } };
      succeeded((await pi.task(call, { text: "done" }))[0], /done/);
      return readFileSync(marks, "utf8").includes(`${cwd}\n`);
    };
    assert(!(await isTrusted(`${workspace}/vendor`)));
    assert(await isTrusted(workspace));
    assert(await isTrusted(`${outside}/project`));
    await pi.sandbox("profile read-only", true);
    assert(!(await isTrusted(`${workspace}/earlier`)));
    await pi.quit();
  },

  async drawing() {
    const { model, screen, keys, title, quit } = await startPiInTerminal();
    const retitle = "\x1b]0;retitled\x07";
    const edit = (path) => ({ tool: "edit", input: { path, edits: [{ oldText: "old", newText: "new" }] } });
    put(`${outside}/a`, `${retitle}\nold\n`);
    put(`b${retitle}`, "");
    const unknownField = { tool: "run_declared", input: { name: "a", [retitle]: 1 } };
    model.steps.push(edit(`b${retitle}`), unknownField, edit(`${outside}/a`), { text: "All finished." });
    keys("work", "Enter");
    assert.match(await screen(/A yes gives/), /Could not find/);
    assert.doesNotMatch(title(), /retitled/);
    sbxctl("allow", "write", outside, "--session", sbxctl("status").sessions[0].name);
    assert.match(await screen(/All finished/), /1 \\x1b\]0;retitled\\x07.*\+2 new/s);
    assert.doesNotMatch(title(), /retitled/);
    await quit();
  },

  async terminal() {
    const { model, screen, keys, title, quit } = await startPiInTerminal();
    const command = `touch ${outside}/x # \x1b]0;retitled\x07`;
    model.steps.push({ tool: "bash", input: { command } }, { text: "All finished." });
    keys("work", "Enter");
    assert.match(await screen(/A yes gives/), /\$ touch .*\\x1b\]0;retitled\\x07/s);
    assert.doesNotMatch(title(), /retitled/);
    sbxctl("allow", "write", outside, "--session", sbxctl("status").sessions[0].name);
    assert.doesNotMatch(await screen(/All finished/), /A yes gives/);
    assert(existsSync(`${outside}/x`));
    await quit();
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
    assert.deepEqual(
      sbxctl("grants").grants.map((grant) => grant.scope),
      ["always"],
    );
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
