// Starts the real pi with the extension and a scripted model, and plays its user through pi's RPC mode.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { startScriptedModel } from "./scripted-model.js";

export const home = process.env.HOME;
export const agentDirectory = join(home, ".pi/agent");
export const installed = join(agentDirectory, "extensions/sbx");
export const tree = fileURLToPath(new URL("../../..", import.meta.url));

const offline = { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" };

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
}

export function setPolicy(policy) {
  put(join(home, ".config/sbx/policy.json"), { version: 1, ...policy });
}

export function sbxctl(...words) {
  return JSON.parse(execFileSync("sbxctl", [...words, "--json"], { encoding: "utf8" }));
}

function install(model, settings) {
  cpSync(join(tree, "client/pi"), join(installed, "pi"), { recursive: true });
  cpSync(join(tree, "client/typescript/src"), join(installed, "typescript/src"), { recursive: true });
  put(join(installed, "package.json"), { type: "module", pi: { extensions: ["./pi/index.ts"] } });
  const models = [{ id: "script", input: ["text", "image"] }];
  const scripted = { baseUrl: model.url, api: "anthropic-messages", apiKey: "none", models };
  put(join(agentDirectory, "models.json"), { providers: { scripted } });
  put(join(agentDirectory, "settings.json"), {
    defaultProvider: "scripted",
    defaultModel: "script",
    enableInstallTelemetry: false,
    retry: { enabled: false },
    ...settings,
  });
}

class Pi {
  /** Everything that pi has printed. */
  events = [];
  #taken = new Set();
  #wake = () => {};
  #calls = 0;
  #ended = false;

  constructor(model, words, env) {
    this.model = model;
    this.child = spawn("pi", ["--no-session", ...words], {
      env: { ...process.env, ...offline, ...env },
      stdio: ["pipe", "pipe", "inherit"],
    });
    createInterface({ input: this.child.stdout }).on("line", (line) => {
      this.events.push(JSON.parse(line));
      this.#wake();
    });
    this.exit = once(this.child, "close").then(() => {
      this.#ended = true;
      this.#wake();
    });
  }

  /** The first event that fits and has not been taken yet. */
  async next(fits) {
    for (;;) {
      const event = this.events.find((one) => !this.#taken.has(one) && fits(one));
      if (event) return this.#taken.add(event) && event;
      assert(!this.#ended, `pi ended before ${fits}`);
      const earlier = this.#wake;
      await new Promise((resolve) => (this.#wake = () => (earlier(), resolve())));
    }
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  call(type, fields = {}) {
    const id = `call-${++this.#calls}`;
    this.send({ id, type, ...fields });
    return this.next((event) => event.type === "response" && event.id === id);
  }

  /** What pi's interface is next asked to do with that method: `select`, `confirm`, `notify`, `setStatus`. */
  shown(method) {
    return this.next((event) => event.type === "extension_ui_request" && event.method === method);
  }

  dialogs() {
    return this.events.filter((event) => event.method === "select");
  }

  /** Waits for a question, picks the option that starts so, and returns the question's text. */
  async answer(start) {
    const { id, title, options } = await this.shown("select");
    const value = options.find((option) => option.startsWith(start));
    assert(value, `${start} is not among ${options}`);
    this.send({ type: "extension_ui_response", id, value });
    return title;
  }

  /** Has the model make these calls, one a turn, and returns what it was told about them. */
  async task(...steps) {
    const known = this.model.toolResults().length;
    this.model.steps.push(...steps, { text: "finished" });
    assert((await this.call("prompt", { message: "work" })).success);
    await this.next((event) => event.type === "agent_settled");
    assert.deepEqual(this.model.steps, []);
    return this.model.toolResults().slice(known);
  }

  async tool(tool, input) {
    return (await this.task({ tool, input }))[0];
  }

  /** Types `/sandbox ...`, agrees or declines if `confirmed` is given, and returns what pi then shows. */
  async sandbox(words, confirmed) {
    const start = this.events.length;
    const done = this.call("prompt", { message: `/sandbox ${words}`.trim() });
    if (confirmed !== undefined) {
      this.send({ type: "extension_ui_response", id: (await this.shown("confirm")).id, confirmed });
    }
    await done;
    return this.events
      .slice(start)
      .flatMap((event) => (event.method === "notify" ? event.message : []))
      .join("\n");
  }

  async quit() {
    this.child.stdin.end();
    await this.exit;
    await this.model.close();
  }
}

export async function startPi({ words = [], settings = {}, env = {} } = {}) {
  const model = await startScriptedModel();
  install(model, settings);
  const pi = new Pi(model, ["--mode", "rpc", ...words], env);
  await pi.call("get_state");
  return pi;
}

/** Runs pi without an interface, and returns its model and what it printed. */
export async function runPiAlone(prompt, steps) {
  const model = await startScriptedModel(steps);
  install(model, {});
  const pi = new Pi(model, ["--mode", "json", prompt], {});
  await pi.quit();
  return pi;
}

/** pi's terminal interface, in a tmux server of its own. */
export async function startPiInTerminal() {
  const model = await startScriptedModel();
  install(model, {});
  const options = { encoding: "utf8", env: { ...process.env, ...offline, SHELL: "/bin/sh" } };
  const tmux = (...words) =>
    execFileSync("tmux", ["-u", "-S", join(process.env.XDG_RUNTIME_DIR, "tmux"), ...words], options);
  const screen = async (pattern) => {
    while (!pattern.test(tmux("capture-pane", "-p"))) await sleep(50);
    return tmux("capture-pane", "-p");
  };
  tmux("new-session", "-d", "-x", "200", "-y", "50", "pi --no-session; echo pi has quit; read line");
  await screen(/sbx: workspace/);
  const keys = (...names) => tmux("send-keys", ...names);
  const quit = async () => {
    keys("C-d");
    await screen(/pi has quit/);
    keys("Enter");
    await model.close();
  };
  return { model, screen, keys, quit, title: () => tmux("display-message", "-p", "#{pane_title}") };
}

export function succeeded(result, pattern = /^/) {
  assert(!result.isError, result.text);
  assert.match(result.text, pattern);
}

export function failed(result, pattern) {
  assert(result.isError, result.text);
  assert.match(result.text, pattern);
}

/** Runs the scene that the command line names. */
export async function play(scenes) {
  await scenes[process.argv[2]]();
  console.log("played");
}
