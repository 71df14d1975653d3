import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { createReadStream, existsSync, mkdirSync, readFileSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { test } from "node:test";

import { Client, fails, later, outside, printable } from "./scene.js";

const client = new Client();
const session = client.session({ name: "runs" });
const stray = Buffer.from([0x61, 0xff, 0x62]);

test("a run has its streams, status, directory, variables and umask", async () => {
  const result = await session.run({ shell: "echo out; echo err >&2; exit 3" });
  assert.deepEqual([`${result.stdout}`, `${result.stderr}`], ["out\n", "err\n"]);
  assert.deepEqual([result.outcome, result.exitCode, result.confined], ["exited", 3, true]);
  mkdirSync("sub");
  const before = process.umask(0o027);
  const env = { ...process.env, WORD: "é", GONE: undefined };
  const { stdout } = await session.run({ shell: "pwd; umask; echo $WORD ${GONE-unset}", cwd: "sub", env });
  process.umask(before);
  assert.equal(`${stdout}`, `${process.cwd()}/sub\n0027\né unset\n`);
});

test("a run's directory does not become the workspace", async () => {
  const fresh = client.session({ name: "elsewhere" });
  assert.equal((await fresh.run({ shell: "touch moved", cwd: outside })).verdict, "denied");
  assert.equal((await fresh.run({ shell: "touch moved" })).exitCode, 0);
});

test("a violation arrives while the command runs, and in its result", async () => {
  const seen = later();
  const shell = 'touch fine "$OUTSIDE/no"; cat';
  const run = await session.start({ shell, stdin: true, onViolation: seen.give });
  assert.equal((await seen).target, `${outside}/no`);
  await run.end();
  const result = await run.result;
  assert.deepEqual(result.violations.map(({ target }) => target), [`${outside}/no`]);
  assert.match(result.notice, /outside\/no/);
  assert.deepEqual([existsSync("fine"), existsSync(`${outside}/no`)], [true, false]);
});

test("bytes survive in input, output, arguments, variables and paths", async () => {
  const input = randomBytes(3 << 20);
  assert.ok((await session.run({ argv: ["cat"], input })).stdout.equals(input));
  const text = "\ufeff😀€\0".repeat(100_000);
  assert.ok(`${(await session.run({ argv: ["cat"], input: text })).stdout}` === text);
  const argv = ["sh", "-c", 'printf %s "$1$ODD"; touch "$OUTSIDE/$1"', "sh", stray];
  const result = await session.run({ argv, env: { ...process.env, ODD: stray } });
  assert.deepEqual(result.stdout, Buffer.concat([stray, stray]));
  const { target } = result.violations[0];
  assert.deepEqual(target, Buffer.concat([Buffer.from(`${outside}/`), stray]));
  assert.deepEqual((await session.check("write", target)).target, target);
  assert.equal(printable(target), `${outside}/a\\xffb`);
  assert.equal(printable("é\x1b[2J\u202e\n"), "é\\x1b[2J\\xe2\\x80\\xae\\x0a");
});

test("a slow reader blocks its own command, and no other", async () => {
  const [first, goOn] = [later(), later()];
  let size = 0;
  const onOutput = (data) => {
    size += data.length;
    first.give();
    return goOn;
  };
  const run = await session.start({ shell: "head -c 16000000 /dev/zero; touch written", onOutput });
  await first;
  assert.equal((await session.run({ shell: "head -c 48000000 /dev/zero" })).stdout.length, 48_000_000);
  assert.ok(!existsSync("written"));
  goOn.give();
  assert.equal((await run.result).stdout.length, 0);
  assert.deepEqual([size, existsSync("written")], [16_000_000, true]);
});

test("input is pulled only as fast as the command reads", async () => {
  const chunk = randomBytes(1 << 20);
  const hash = createHash("sha256");
  let pulled = 0;
  function* input() {
    for (; pulled < 16; pulled++) yield (hash.update(chunk), chunk);
  }
  const shell = "until [ -e go ]; do sleep 0.01; done; sha256sum";
  const run = await session.start({ shell, input: input() });
  await session.run({ argv: ["wc"], input: Readable.from(Array(32).fill(chunk)) });
  assert.ok(pulled < 3, `${pulled}`);
  await session.run({ argv: ["touch", "go"] });
  assert.equal(`${(await run.result).stdout}`, `${hash.digest("hex")}  -\n`);
});

test("a command need not read all of its input", async () => {
  const stopped = later();
  function* input() {
    try {
      for (;;) yield "line\n".repeat(10_000);
    } finally {
      stopped.give();
    }
  }
  assert.equal(`${(await session.run({ shell: "head -n 1", input: input() })).stdout}`, "line\n");
  await stopped;
  const silent = new PassThrough();
  assert.equal((await session.run({ shell: "true", input: silent })).exitCode, 0);
  assert.ok(silent.destroyed);
});

test("writes keep their order, and fail once the run has finished", async () => {
  const run = await session.start({ argv: ["cat"], stdin: true });
  const [long, short] = ["a".repeat(2 << 20), "b"];
  await Promise.all([run.write(long), run.write(short), run.end()]);
  assert.ok(`${(await run.result).stdout}` === long + short);
  await fails(run.write("late"), "unknown-run");
});

test("a signal cancels the tree, also while a callback is stuck", async () => {
  const stop = new AbortController();
  const onOutput = () => (stop.abort(), later());
  const result = await session.run({ shell: "sleep 600 & yes", signal: stop.signal, onOutput });
  assert.deepEqual([result.outcome, result.leftRunning], ["cancelled", 0]);
  await assert.rejects(session.run({ shell: "touch never", signal: stop.signal }), { name: "AbortError" });
  assert.ok(!existsSync("never"));
});

test("a run can be signalled, cancelled and timed out", async () => {
  const ready = later();
  const killed = await session.start({ shell: "echo; exec sleep 600", onOutput: ready.give });
  await ready;
  await killed.kill("SIGUSR1");
  assert.equal((await killed.result).outcome, "signalled");
  const cancelled = await session.start({ argv: ["sleep", "600"] });
  await cancelled.cancel();
  assert.equal((await cancelled.result).outcome, "cancelled");
  assert.equal((await session.run({ argv: ["sleep", "600"], timeout: 0.05 })).outcome, "timed-out");
  assert.equal((await session.run({ argv: ["no-such-program"] })).exitCode, 127);
});

test("a callback or an input that throws ends the command", async () => {
  const mistake = new Error("mine");
  const onOutput = () => Promise.reject(mistake);
  await assert.rejects(session.run({ shell: "echo; sleep 600", onOutput }), mistake);
  const input = (function* () {
    yield "half";
    throw mistake;
  })();
  await assert.rejects(session.run({ shell: "cat; touch whole", input }), mistake);
  const missing = new Client().session().run({ argv: ["cat"], input: createReadStream("missing") });
  await assert.rejects(missing, { code: "ENOENT" });
  await fails(session.run({ argv: ["cat"], input: [1] }), "invalid-params", /"input"/);
  await fails(session.run({ argv: ["yes"], maxOutput: 1000 }), "limit-exceeded", /onOutput/);
  assert.deepEqual([(await session.open()).runs, existsSync("whole")], [[], false]);
});

test("64 MiB of output are collected", async () => {
  const print = (size) => session.run({ shell: `yes $(printf %04095d 0) | head -c ${size}` });
  assert.equal((await print(64 << 20)).stdout.length, 64 << 20);
  await fails(print((64 << 20) + 1), "limit-exceeded", /onOutput/);
});

test("output can be shaped, or come from a terminal", async () => {
  const shaped = await session.run({ argv: ["seq", "1000"], shape: { lines: 10 } });
  assert.deepEqual([shaped.output.truncated, shaped.output.totalLines], [true, 1000]);
  const run = await session.start({ shell: "read; stty size", terminal: { rows: 5 }, stdin: true });
  await run.resize({ rows: 7, columns: 33 });
  await run.write("\n");
  assert.match(`${(await run.result).stdout}`, /7 33\r\n/);
});

test("what an earlier run left behind is not reported for the next", async () => {
  const own = new Client().session({ name: "left" });
  const wait = (file) => `until [ -e ${file} ]; do sleep 0.01; done`;
  const first = await own.run({ shell: `(${wait("next")}; touch "$OUTSIDE/left"; touch tried) &` });
  const onViolation = assert.fail;
  const second = await own.run({ shell: `touch next; ${wait("tried")}`, onViolation });
  assert.deepEqual([first.leftRunning > 0, `${second.stderr}`, second.verdict], [true, "", "clean"]);
});

test("many runs share one client", async () => {
  const numbers = Array.from({ length: 24 }, (_, number) => `${number}`);
  const results = await Promise.all(numbers.map((input) => session.run({ argv: ["cat"], input })));
  assert.deepEqual(results.map(({ stdout }) => `${stdout}`), numbers);
});

test("a job outlives its client, and can be read, fed, awaited and stopped", async () => {
  const first = new Client();
  const options = { shell: "echo ready; cat; exit 4", stdin: true, resultFile: "job.json" };
  const { id } = await first.session({ name: "runs" }).startJob(options);
  first.close();
  const job = client.job(id);
  assert.equal(`${(await job.read({ follow: true })).data}`, "ready\n");
  assert.deepEqual((await session.jobs()).map(({ run }) => run), [id]);
  await assert.rejects(job.wait({ signal: AbortSignal.timeout(1) }), { name: "TimeoutError" });
  await Promise.all([job.write(stray), job.end()]);
  const pages = [];
  for await (const page of job.logs({ offset: 6, follow: true })) pages.push(page.data);
  assert.deepEqual(Buffer.concat(pages), stray);
  assert.equal((await job.wait()).exitCode, 4);
  assert.equal(JSON.parse(readFileSync("job.json")).exitCode, 4);
  await job.cancel();
  await fails(client.job("r99999").cancel(), "unknown-run");
  const endless = await session.startJob({ argv: ["sleep", "600"] });
  await endless.cancel();
  assert.equal((await endless.show()).outcome, "cancelled");
});
