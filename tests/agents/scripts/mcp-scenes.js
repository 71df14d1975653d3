// Usage: node mcp-scenes.js SDK SCENE
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import process from 'node:process';

import { administer, attachApprover, connect, eventually, sbxctl, setPolicy } from './mcp-host.js';

const outside = process.env.OUTSIDE;
const untilLetGo = 'until [ -e go ]; do sleep 0.02; done';
const running = () => administer('ps').runs.map((job) => job.run);
const fieldsOf = (tool) => Object.keys(tool.inputSchema.properties);
const has = (text, part) => assert.ok(text.includes(part), `${part} is not in: ${text}`);

function assertFault(answer, error, part) {
  assert.deepEqual([answer.isError, answer.error], [true, error], answer.prose);
  has(answer.prose, part);
}

async function commands(host) {
  const described = administer('describe');
  has((await host.tools()).run.description, described.description);
  const command = String.raw`echo a; printf '\e[31mb\e[0m\xff\n' >&2; exit 3`;
  const ran = await host.call('run', { command });
  assert.deepEqual([ran.text, ran.exitCode, ran.isError, ran.confined], ['a\nb\ufffd\n', 3, true, true]);
  assert.equal(ran.session, described.session);
  has(ran.prose, ran.text);
  has(ran.prose, '"exitCode":3');

  const long = await host.call('run', { command: 'seq 100000' });
  assert.ok(!long.isError && long.output.truncated && long.text.length <= 40000);
  has(long.notice, long.output.file);
  for (const size of [40000, 40001]) {
    const { output } = await host.call('run', { command: `yes $(printf %099d 0) | head -c ${size}` });
    assert.equal(output.truncated, size > 40000);
  }
  assert.equal((await host.call('run', { command: 'sleep 600', timeout: 0.05 })).outcome, 'timed-out');

  mkdirSync('sub');
  assert.equal((await host.call('run', { command: 'pwd', directory: 'sub' })).text, `${process.cwd()}/sub\n`);
  const elsewhere = await host.call('run', { command: 'touch a', directory: outside });
  assert.deepEqual([elsewhere.verdict, elsewhere.session], ['denied', described.session]);
  assert.ok(!existsSync(`${outside}/a`));
}

async function asking(host) {
  const write = { command: `echo done > ${outside}/a` };
  const access = { operation: 'write', target: outside };
  const refused = await host.call('run', write);
  assert.deepEqual([refused.isError, refused.violations[0].target], [true, `${outside}/a`]);
  has(refused.notice, 'outside the writable roots');
  has(refused.prose, '[sbx] The sandbox refused');
  assert.equal((await host.call('check_access', access)).allowed, false);
  const inHome = await host.call('check_access', { operation: 'write', target: '~/a' });
  assert.equal(inHome.target, `${process.env.HOME}/a`);
  const request = { ...access, reason: 'to keep notes' };
  assert.equal((await host.call('request_access', request)).approval, 'no-approver');

  const user = await attachApprover();
  const abort = new globalThis.AbortController();
  const dropped = assert.rejects(host.call('request_access', request, { signal: abort.signal }));
  await user.next('ask');
  abort.abort();
  await Promise.all([dropped, user.next('withdrawn')]);

  const asked = host.call('request_access', request);
  const question = await user.next('ask');
  assert.equal(question.reason, 'to keep notes');
  await user.answer(question, 'session');
  assert.equal((await asked).granted, true);
  await user.close();
  assert.equal((await host.call('check_access', access)).allowed, true);
  assert.equal((await host.call('run', write)).isError, false);
  assert.equal(readFileSync(`${outside}/a`, 'utf8'), 'done\n');
}

async function progress(host) {
  const user = await attachApprover();
  const reports = [];
  const abort = new globalThis.AbortController();
  const cancelled = assert.rejects(host.call('run', { command: 'sleep 600' }, { signal: abort.signal }));
  const onprogress = (report) => reports.push(report);
  const held = host.call('run', { command: `touch ${outside}/a` }, { onprogress });
  const question = await user.next('ask');
  assert.equal((await host.call('run', { command: 'echo meanwhile' })).text, 'meanwhile\n');
  await eventually(() => reports.length >= 2 && reports.at(-1).message.includes(`user: write ${outside}/a`));
  assert.ok(reports[1].progress > reports[0].progress);
  assert.equal(running().length, 2);
  abort.abort();
  await cancelled;
  await eventually(() => running().length === 1);
  await user.answer(question, 'once');
  assert.equal((await held).exitCode, 0);
  await user.close();
}

async function jobs(host) {
  const command = `touch ${outside}/a; echo 'ready (1+1)'; ${untilLetGo}; echo bye; exit 4`;
  const { run } = await host.call('start_job', { command });
  const ready = await host.call('wait_job', { run, until: 'ready (1+1)' });
  assert.deepEqual([ready.matched, ready.state, ready.isError], [true, 'running', false]);
  const refusal = `Refused so far: write ${outside}/a`;
  await eventually(async () => (await host.call('read_job', { run })).prose.includes(refusal));
  assert.equal((await host.call('wait_job', { run, timeout: 0.05 })).timedOut, true);
  writeFileSync('go', '');
  const ended = await host.call('wait_job', { run, offset: ready.next });
  assert.deepEqual([ended.text, ended.exitCode, ended.verdict, ended.isError], ['bye\n', 4, 'denied', true]);
  assert.equal((await host.call('wait_job', { run, until: 'r.ady' })).matched, false);

  const left = await host.call('run', { command: 'sleep 600 &' });
  assert.equal((await host.call('read_job', { run: left.run })).state, 'running');
  for (const job of [left, await host.call('start_job', { command: 'sleep 600' })]) {
    const stopped = await host.call('stop_job', { run: job.run });
    assert.deepEqual([stopped.wasRunning, stopped.state], [true, 'ended']);
    assert.equal((await host.call('stop_job', { run: job.run })).wasRunning, false);
  }
  has((await host.call('read_job', { run: left.run })).notice, 'has ended since');
  assert.deepEqual(running(), []);
}

async function pages(host) {
  const { run } = await host.call('start_job', { command: "printf '€%.0s' $(seq 30000); echo end" });
  const latest = await host.call('wait_job', { run });
  assert.ok(latest.text.endsWith('€end\n') && latest.offset > 0);
  let whole = '';
  for (let page = { more: true, next: 0 }; page.more; whole += page.text) {
    page = await host.call('read_job', { run, offset: page.next });
    assert.ok(page.next - page.offset <= 40000);
  }
  assert.ok(whole === `${'€'.repeat(30000)}end\n`);
}

async function changes(host) {
  writeFileSync('old', 'old');
  const { run } = await host.call('run', { command: 'rm old; mkdir d; touch d/{1..300}' });
  const all = await host.call('list_changes', { run });
  assert.deepEqual([all.changes.length, all.unlistedChanges], [200, 102]);
  const one = await host.call('list_changes', { run, path: 'old' });
  assert.deepEqual(one.changes.map((c) => [c.path, c.change]), [[`${process.cwd()}/old`, 'removed']]);
  const idle = await host.call('run', { command: 'true' });
  assert.deepEqual((await host.call('list_changes', { run: idle.run })).changes, []);
}

async function strangers(host) {
  const command = 'touch secret-name; echo secret-text; sleep 600';
  const theirs = sbxctl('run', '--session', 'other', '--background', '-c', command);
  sbxctl('wait', theirs, '--until', 'secret-text');
  const ours = await host.call('run', { command: 'touch a' });
  for (const tool of ['read_job', 'wait_job', 'list_changes', 'stop_job']) {
    const answer = await host.call(tool, { run: theirs });
    assertFault(answer, 'unknown-run', `no run ${theirs}`);
    assert.equal(answer.prose, (await host.call(tool, { run: 'r999' })).prose.replace('r999', theirs));
    assert.equal((await host.call(tool, { run: ours.run })).isError, false);
  }
  assert.deepEqual(running(), [theirs]);
  sbxctl('kill', theirs);
}

async function offers(host) {
  const always = ['read_job', 'wait_job', 'stop_job', 'check_access'];
  const underPolicy = async (policy) => {
    const told = host.nextChange();
    setPolicy(policy);
    sbxctl('policy', 'reload');
    await told;
    return host.tools();
  };
  const leave = { command: `touch ${outside}/a`, unsandboxed: true, reason: 'a test' };
  let tools = await host.tools();
  assert.deepEqual(Object.keys(tools), ['run', 'start_job', ...always, 'request_access', 'list_changes']);
  assert.deepEqual(fieldsOf(tools.run), ['command', 'argv', 'directory', 'timeout']);
  assertFault(await host.call('run', leave), 'invalid-params', '"unsandboxed" does not apply');

  const declared = { up: { run: 'true', unsandboxed: 'ask' } };
  const silent = { approvals: { mode: 'non-interactive' }, undo: { enabled: false } };
  tools = await underPolicy({ commands: { unsandboxed: 'ask', declared }, ...silent });
  assert.deepEqual(Object.keys(tools), ['run', 'start_job', ...always]);
  assert.ok(!fieldsOf(tools.run).includes('unsandboxed') && !existsSync(`${outside}/a`));

  tools = await underPolicy({ commands: { unsandboxed: 'allow', deny: ['rm *'] } });
  assert.ok(fieldsOf(tools.run).includes('unsandboxed'));
  assert.equal((await host.call('run', leave)).confined, false);
  assert.equal((await host.call('start_job', { command: 'rm a' })).outcome, 'refused');

  tools = await underPolicy({ commands: { mode: 'off', declared: { say: 'echo {{text}} {{files}}' } } });
  assert.deepEqual(fieldsOf(tools.start_job), ['declared', 'values', 'timeout']);
  assert.equal(tools.run, undefined);
  assertFault(await host.call('run', { command: 'true' }), 'forbidden', 'run_declared');
  const say = { declared: 'say', values: { text: '$(id);', files: ['a', 'b'] } };
  assert.equal((await host.call('run_declared', say)).text, '$(id); a b\n');
  const { run } = await host.call('start_job', say);
  assert.equal((await host.call('wait_job', { run })).text, '$(id); a b\n');
}

async function crash(host) {
  const job = await host.call('start_job', { command: 'sleep 600' });
  const waiting = host.call('wait_job', { run: job.run });
  const lost = host.call('run', { command: `touch started; ${untilLetGo}; touch ${outside}/a` });
  await eventually(() => existsSync('started'));
  process.kill(administer('status').pid, 'SIGKILL');
  assertFault(await lost, 'disconnected', 'the daemon has gone');
  assertFault(await waiting, 'disconnected', 'the daemon has gone');
  const next = await host.call('run', { command: `touch go; touch ${outside}/a` });
  assert.deepEqual([next.confined, next.verdict, existsSync(`${outside}/a`)], [true, 'denied', false]);
  assertFault(await host.call('read_job', { run: job.run }), 'unknown-run', 'start the command again');
  await host.tools();
  const told = host.nextChange();
  sbxctl('allow', 'write', outside);
  await told;
  has((await host.tools()).run.description, outside);
}

const scenes = { commands, asking, progress, jobs, pages, changes, strangers, offers, crash };
const [sdk, scene] = process.argv.slice(2);
const host = await connect(sdk);
await scenes[scene](host);
await host.close();
process.stdout.write('passed\n');
