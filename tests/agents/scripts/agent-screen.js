// agent-screen.js AGENT inside|outside: two turns on the real agent's interactive screen, under tmux. It
// answers sbx's questions where they appear, and prints them. Any prompt of the agent's own would fail it.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { agents, install } from "./real-agents.js";
import { startScriptedModel } from "./scripted-model.js";

const [name, way] = process.argv.slice(2);
const agent = agents[name];
const model = await startScriptedModel();
const { words, env } = install(name, way, model);
const socket = join(process.env.XDG_RUNTIME_DIR, "tmux");
const tmux = (...more) => execFileSync("tmux", ["-u", "-S", socket, ...more], { encoding: "utf8", env });
const screen = (window) => tmux("capture-pane", "-p", "-t", window);
const asking = way === "inside" ? "agent" : "approver";

async function until(isSo) {
  for (const start = Date.now(); !isSo(); await sleep(100))
    assert(Date.now() - start < 30_000, `${isSo} never came:\n${screen("agent")}${screen(asking)}`);
}

/** Keys that come too soon do not count, so the key is pressed until the question has gone. */
async function answer(key, about) {
  const status = () => JSON.parse(execFileSync("sbxctl", ["status", "--json"], { encoding: "utf8" }));
  const isAsked = () => status().waiting.some(({ target }) => target.includes(about));
  await until(() => isAsked() && /\[o\]/.test(screen(asking)));
  for (await sleep(700); isAsked(); await sleep(1500)) tmux("send-keys", "-t", asking, key);
  console.log(about);
}

async function prompt(text, steps, meanwhile) {
  model.steps.push(...steps, { text: `That was ${text}.` });
  tmux("send-keys", "-t", "agent", "C-u", text);
  await until(() => screen("agent").includes(text));
  await sleep(500);
  tmux("send-keys", "-t", "agent", "Enter");
  await meanwhile?.();
  await until(() => screen("agent").includes(`That was ${text}.`));
}

try {
  tmux("new-session", "-d", "-x", "120", "-y", "50", "-n", "agent", "env", ...words);
  tmux("set", "-g", "remain-on-exit", "on");
  if (way === "outside") tmux("new-window", "-d", "-n", "approver", "sbxctl", "approve");
  await until(() => /❯|›|script/.test(screen("agent")) && screen("agent").includes("work"));
  await sleep(1000);
  await prompt("turn-one", [agent.write(join(process.cwd(), "first"), "1"), agent.shell("ls -a")]);
  const work = [
    agent.shell(`touch ${process.env.OUTSIDE}/refused`),
    agent.shell("mkdir sub && cd sub && touch second"),
    agent.shell("git push -q $FORGE/app.git HEAD:refs/heads/main"),
  ];
  await prompt("turn-two", work, async () => {
    await answer("d", "refused");
    await answer("o", "refs/heads/main");
  });
  // The screen is whole, and shows the command as the model wrote it.
  assert.match(screen("agent"), /turn-one[^]*turn-two/);
  assert.doesNotMatch(screen("agent"), /\[o\]|sbxctl run/);
  assert.match(JSON.stringify(model.requests.at(-1)), /\[sbx\].*outside\/refused/);
  await until(() => spawnSync("sbxctl", ["undo", "last"]).status === 0);
  assert(!existsSync("sub"));
  assert.equal(readFileSync("first", "utf8"), "1");
} finally {
  tmux("kill-server");
  await model.close();
}
