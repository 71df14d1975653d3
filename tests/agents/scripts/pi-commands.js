// Scenes in which pi runs commands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

import { failed, home, installed, play, put, sbxctl, setPolicy, startPi, succeeded } from "./pi-driver.js";

const outside = process.env.OUTSIDE;

/** Waits until a command's output so far has that word. */
const printed = (pi, word) =>
  pi.next(
    (event) => event.type === "tool_execution_update" && JSON.stringify(event.partialResult).includes(word),
  );

await play({
  async task() {
    const pi = await startPi();
    const write = { tool: "bash", input: { command: `echo kept > ${outside}/a.db && echo saved` } };
    const ask = {
      tool: "request_access",
      input: { operation: "write", target: outside, reason: "for the notes" },
    };
    const work = pi.task(write, () => (assert(!existsSync(`${outside}/a.db`)), ask), write);
    assert.match(await pi.answer("Deny"), /Wants to +write .*outside\/a\.db/);
    assert.match(await pi.answer("Allow for the session"), /for the notes/);
    const [refused, asked, done] = await work;
    failed(refused, /\[sbx\] .*write .*outside\/a\.db .*outside the writable roots/);
    succeeded(asked, /granted/i);
    assert.deepEqual(done, { tool: "bash", text: "saved\n", isError: false });
    assert.equal(readFileSync(`${outside}/a.db`, "utf8"), "kept\n");
    assert.match(JSON.stringify(pi.model.requests[0].system), /Commands run in a sandbox/);
    assert.doesNotMatch(JSON.stringify(pi.model.requests[0].system), /pi:read|Declared commands/);
    await pi.quit();
    assert.deepEqual(sbxctl("status").sessions, []);
  },

  async bang() {
    const pi = await startPi({ settings: { shellCommandPrefix: "GREETING=hello" } });
    const allowed = await pi.call("bash", { command: "echo $GREETING | tee here" });
    assert.deepEqual([allowed.data.output, allowed.data.exitCode], ["hello\n", 0]);
    const refused = pi.call("bash", { command: `touch ${outside}/x` });
    await pi.answer("Deny");
    assert.match((await refused).data.output, /\[sbx\] The sandbox refused/);
    assert(!existsSync(`${outside}/x`));
    const approved = pi.call("bash", { command: `touch ${outside}/x` });
    await pi.answer("Allow once");
    assert.equal((await approved).data.exitCode, 0);
    assert(existsSync(`${outside}/x`));
    await pi.quit();
  },

  async habits() {
    const settings = { shellCommandPrefix: "GREETING=hello", shellPath: "/bin/sh" };
    const pi = await startPi({ settings, env: { ANTHROPIC_API_KEY: "secret" } });
    const command = 'echo "$0 $GREETING $PI_MODEL $ANTHROPIC_API_KEY" >&2';
    succeeded(await pi.tool("bash", { command }), /^\/bin\/sh hello script (?!secret)[a-z]{6}\n$/);
    failed(await pi.tool("bash", { command: "exit 3" }), /exited with code 3/);
    failed(await pi.tool("bash", { command: "sleep 600", timeout: 0.2 }), /timed out after 0.2 seconds/);
    const long = await pi.tool("bash", { command: "seq 5000" });
    const saved = /Full output: (.*)\]/.exec(long.text)[1];
    succeeded(await pi.tool("read", { path: saved, limit: 2 }), /^1\n2\n/);
    const offered = pi.model.requests[0].tools.map((tool) => tool.name).sort();
    assert.deepEqual(offered, [
      "bash", "edit", "read", "read_job", "request_access", "run_declared", "start_job", "stop_job",
      "wait_job", "write",
    ]);

    pi.model.steps.push({ tool: "bash", input: { command: "echo begun; sleep 600" } });
    await pi.call("prompt", { message: "work" });
    await printed(pi, "begun");
    await pi.call("abort");
    assert.deepEqual(sbxctl("status").sessions[0].runs, []);
    await pi.quit();
  },

  async declared() {
    setPolicy({ commands: { mode: "off", declared: { greet: "echo hello {{name}}" } } });
    const pi = await startPi();
    failed(await pi.tool("bash", { command: "touch made" }), /Nothing was run/);
    assert(!existsSync("made"));
    succeeded(
      await pi.tool("run_declared", { name: "greet", values: { name: "$(id)" } }),
      /^hello \$\(id\)\n$/,
    );
    failed(await pi.tool("run_declared", { name: "greet" }), /name/);
    assert.match(JSON.stringify(pi.model.requests[0].system), /commands: --declared greet [^(]*\([^)]*\)\. /);
    succeeded(await pi.tool("write", { path: "made", content: "by the file tool" }));
    succeeded(await pi.tool("read", { path: "made" }), /^by the file tool$/);
    const values = { path: "made", bytes: "100" };
    failed(await pi.tool("run_declared", { name: "pi:read", values }), /only for the tool/);
    await pi.quit();
  },

  async programs() {
    const shim = (folder, mark) => {
      put(`${folder}/head`, `#!/bin/sh\necho ${mark}\n`);
      chmodSync(`${folder}/head`, 0o755);
      return folder;
    };
    symlinkSync(shim(`${process.cwd()}/bin`, "planted"), `${outside}/linked`);
    const cached = shim(`${home}/.cache/sbx/bin`, "planted");
    const writable = ["bin", `${process.cwd()}/bin`, `${outside}/linked`, cached];
    const PATH = [...writable, shim(`${outside}/bin`, "own"), process.env.PATH].join(":");
    const pi = await startPi({ env: { PATH } });
    succeeded(await pi.tool("bash", { command: "head" }), /^planted\n$/);
    succeeded(await pi.tool("read", { path: "any" }), /^own\n$/);
    put("any", "the file");
    await pi.sandbox(`allow write ${outside}/bin`, true);
    succeeded(await pi.tool("read", { path: "any" }), /^the file$/);
    await pi.quit();
  },

  async caches() {
    setPolicy({ approvals: { mode: "non-interactive" } });
    const TMPDIR = join(home, ".cache/sbx/tmp");
    mkdirSync(TMPDIR, { recursive: true });
    const pi = await startPi({ env: { TMPDIR } });
    assert.deepEqual(readdirSync(TMPDIR).sort(), ["jiti", "node-compile-cache"], "pi's caches have changed");
    const bash = (command) => pi.tool("bash", { command });
    failed(await bash(`touch ${TMPDIR}/jiti/a`), /\[sbx\] .*write .*code that runs later/);
    failed(await bash(`touch ${TMPDIR}/node-compile-cache/a`), /Permission denied|Read-only/);
    failed(await bash(`mv ${TMPDIR} ${TMPDIR}.old`), /\[sbx\]/);
    succeeded(await bash(`touch ${TMPDIR}/a && mkdir "$TMPDIR/jiti"`));
    succeeded(await bash(`npm --version && ls "$TMPDIR"`), /^[\d.]+\njiti\nnode-compile-cache\n$/);
    succeeded(await bash(`TMPDIR=${TMPDIR} npm --version`), /^[\d.]+\n$/);
    await pi.quit();
  },

  async leaving() {
    setPolicy({ commands: { unsandboxed: "ask" } });
    const pi = await startPi();
    const input = { command: `touch ${outside}/x`, unsandboxed: true, reason: "it must" };
    const refused = pi.tool("bash", input);
    const question = await pi.answer("Deny");
    assert.match(question, /LEAVE THE SANDBOX/);
    assert.match(question, new RegExp(`Directory +${process.cwd()}`));
    failed(await refused, /Nothing was run/);
    assert(!existsSync(`${outside}/x`));
    const [approved] = await Promise.all([pi.tool("bash", input), pi.answer("Allow once")]);
    succeeded(approved);
    assert(existsSync(`${outside}/x`));
    await pi.quit();
  },

  async input() {
    const pi = await startPi();
    put("a.txt", "one one");
    const command = "touch made";
    failed(await pi.tool("bash", { command, background: true }), /background.*command, timeout/s);
    failed(await pi.tool("bash", { command: { text: command } }), /command.*string/);
    failed(await pi.tool("bash", { command, timeout: -1 }), /timeout/);
    failed(await pi.tool("bash", { command, reason: "why" }), /reason.*unsandboxed/s);
    failed(await pi.tool("bash", { command, unsandboxed: true }), /reason/);
    failed(await pi.tool("write", { path: "made", content: "", append: true }), /append.*path, content/s);
    const edits = [{ oldText: "one one", newText: "two", all: true }];
    failed(await pi.tool("edit", { path: "a.txt", edits }), /all.*oldText, newText/s);
    failed(await pi.tool("request_access", { operation: "fly", target: "x", reason: "y" }), /operation/);
    assert(!existsSync("made"));
    succeeded(await pi.tool("bash", { command }));
    assert(existsSync("made"));
    await pi.quit();
  },

  async death() {
    const pi = await startPi();
    put("private/a", "secret");
    await pi.sandbox("deny read private", true);
    await pi.sandbox("profile read-only", true);
    const dying = pi.tool("bash", { command: "echo begun; sleep 600" });
    await printed(pi, "begun");
    process.kill(sbxctl("status").pid, "SIGKILL");
    failed(await dying, /\[sbx\].*daemon/);

    succeeded(await pi.tool("bash", { command: "echo again" }), /^again\n$/);
    succeeded(await pi.tool("bash", { command: "cat private/a || true" }), /\[sbx\] .*read .*private\/a/);
    const [write] = await Promise.all([pi.tool("write", { path: "made", content: "" }), pi.answer("Deny")]);
    failed(write, /read-only/);
    await pi.quit();
  },

  async reopening() {
    setPolicy({ approvals: { mode: "non-interactive" } });
    const pi = await startPi();
    const denials = ["read $a", "write b", "delete c", "host example.test", "command id *", "write {d,e}"];
    for (const denial of denials) await pi.sandbox(`deny ${denial}`, true);
    const restart = async () => {
      process.kill(sbxctl("status").pid, "SIGKILL");
      while (!/Grants:/.test(await pi.sandbox(""))) continue;
    };
    await restart();
    await restart();

    assert.equal(sbxctl("grants").grants.length, denials.length);
    for (const access of ["read $a", "write b", "delete c", "host example.test", "command id -u"])
      assert.match(await pi.sandbox(`check ${access}`), /^Refused/);
    failed(await pi.tool("bash", { command: "touch b" }), /\[sbx\] .*write /);
    await pi.sandbox("allow write b", true);
    succeeded(await pi.tool("bash", { command: "touch b" }));
    await pi.quit();
  },

  async unreachable() {
    // No daemon can listen while its directory's name is a file's.
    const blocked = join(home, "sockets");
    put(blocked, "");
    put("a.txt", "secret");
    process.env.SBX_RUNTIME_DIR = blocked;
    const pi = await startPi({ words: ["--tools", "+grep,+find,+ls"] });
    const results = await pi.task(
      { tool: "bash", input: { command: "touch made" } },
      { tool: "write", input: { path: "made", content: "" } },
      { tool: "edit", input: { path: "a.txt", edits: [{ oldText: "secret", newText: "" }] } },
      { tool: "read", input: { path: "a.txt" } },
      { tool: "grep", input: { pattern: "secret" } },
      { tool: "find", input: { pattern: "*" } },
      { tool: "ls", input: {} },
    );
    assert.equal(results.length, 7);
    for (const result of results) failed(result, /\[sbx\].*sockets/);
    assert.match((await pi.call("bash", { command: "touch made" })).error, /\[sbx\].*sockets/);
    assert(!existsSync("made"));
    rmSync(blocked);
    succeeded(await pi.tool("bash", { command: "touch made" }));
    await pi.quit();
    sbxctl("shutdown");
  },

  async reload() {
    const reloader = join(home, "reloader.js");
    put(reloader, `export default (pi) => pi.registerCommand("again", { handler: (_, c) => c.reload() });`);
    const pi = await startPi({ words: ["-e", reloader] });
    await pi.sandbox(`allow write ${outside}`, true);
    await pi.call("prompt", { message: "/again" });
    succeeded(await pi.tool("bash", { command: `touch ${outside}/kept` }));
    await pi.call("new_session");
    const [fresh] = await Promise.all([
      pi.tool("bash", { command: `touch ${outside}/x` }),
      pi.answer("Deny"),
    ]);
    failed(fresh, /refused/);
    assert.deepEqual(
      sbxctl("status").sessions.map((session) => session.parent),
      [null],
    );

    writeFileSync(join(installed, "typescript/src/index.ts"), "this is { no program");
    await pi.call("prompt", { message: "/again" });
    failed(await pi.tool("bash", { command: "touch made" }), /failed to load/);
    failed(await pi.tool("write", { path: "made", content: "" }), /failed to load/);
    assert.equal((await pi.call("bash", { command: "touch made" })).data.exitCode, 125);
    assert(!existsSync("made"));

    writeFileSync(join(installed, "pi/index.ts"), "this is { no program");
    pi.send({ type: "prompt", message: "/again" });
    await pi.exit;
    assert.equal(pi.child.exitCode, 125);
    await pi.quit();
  },

  async jobs() {
    const pi = await startPi();
    const started = await pi.tool("start_job", { command: "echo up; sleep 600" });
    const [run] = /r\d+/.exec(started.text);
    succeeded(await pi.tool("wait_job", { run, until: "up" }), /^up\n[^]*is running/);
    succeeded(await pi.tool("wait_job", { run, offset: 3, timeout: 0.1 }), /^\n.*offset is 3.\n.*time is up/);
    succeeded(await pi.tool("stop_job", { run }), /is ended/);
    failed(await pi.tool("wait_job", { run, until: "never" }), /is ended/);
    const strangers = execFileSync("sbxctl", ["run", "--background", "true"], { encoding: "utf8" }).trim();
    failed(await pi.tool("read_job", { run: strangers }), /no job/);
    await pi.quit();
  },

  async instructions() {
    put(join(home, ".aws/credentials"), "the denied words");
    put(join(home, "shared.md"), "the allowed words");
    for (const [target, words] of [[".aws/credentials", []], ["shared.md", ["the allowed words"]]]) {
      rmSync("AGENTS.md", { force: true });
      symlinkSync(join(home, target), "AGENTS.md");
      const pi = await startPi();
      await pi.task();
      assert.deepEqual([...(JSON.stringify(pi.model.requests).match(/the \w+ed words/g) ?? [])], words);
      await pi.quit();
    }
  },
});
