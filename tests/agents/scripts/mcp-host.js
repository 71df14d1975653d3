// An MCP host made of one of the official SDKs, and the user beside it.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import process from 'node:process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const identity = { name: 'test', version: '1' };
const changed = 'notifications/tools/list_changed';

async function firstSdk(server, onChange) {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const { ToolListChangedNotificationSchema } = await import('@modelcontextprotocol/sdk/types.js');
  const client = new Client(identity);
  client.setNotificationHandler(ToolListChangedNotificationSchema, onChange);
  await client.connect(new StdioClientTransport(server));
  return { client, callTool: (params, options) => client.callTool(params, undefined, options) };
}

async function secondSdk(server, onChange, revision, mode) {
  const { Client } = await import('@modelcontextprotocol/client');
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const client = new Client(identity, { versionNegotiation: { mode } });
  client.setNotificationHandler(changed, onChange);
  await client.connect(new StdioClientTransport(server));
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  if (mode !== 'legacy') await client.listen({ toolsListChanged: true });
  return { client, callTool: (params, options) => client.callTool(params, options) };
}

const sdks = {
  'sdk-2025': firstSdk,
  'client-2025': (server, onChange) => secondSdk(server, onChange, '2025-11-25', 'legacy'),
  'client-2026': (server, onChange) => secondSdk(server, onChange, '2026-07-28', 'auto'),
};

export async function connect(sdk) {
  const changes = new EventEmitter();
  const server = { command: 'sbxctl', args: ['mcp'], env: process.env };
  const { client, callTool } = await sdks[sdk](server, () => void changes.emit('change'));
  return {
    close: () => client.close(),
    nextChange: () => once(changes, 'change'),
    tools: async () => Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool])),
    /** The structured content, with `isError` and all the text content as `prose`. */
    async call(name, args, options) {
      const result = await callTool({ name, arguments: args }, options);
      const prose = result.content.map((block) => block.text).join('');
      return { ...result.structuredContent, isError: result.isError, prose };
    },
  };
}

export const sbxctl = (...words) => execFileSync('sbxctl', words, { encoding: 'utf8' }).trim();
export const administer = (...words) => JSON.parse(sbxctl(...words, '--json'));

export function setPolicy(policy) {
  const folder = `${process.env.XDG_CONFIG_HOME ?? `${process.env.HOME}/.config`}/sbx`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/policy.json`, JSON.stringify({ version: 1, ...policy }));
}

export async function eventually(condition) {
  while (!(await condition())) await sleep(20);
}

export async function attachApprover() {
  const child = spawn('sbxctl', ['approve', '--json'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async (event) => {
    const message = JSON.parse((await lines.next()).value);
    assert.equal(message.event, event);
    return message;
  };
  await next('ready');
  return {
    next,
    async answer(question, choice) {
      child.stdin.write(`${JSON.stringify({ id: question.id, choice })}\n`);
      await next('answered');
    },
    async close() {
      child.kill();
      await once(child, 'exit');
    },
  };
}
