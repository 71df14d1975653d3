// Commands that go on in the background. They end with the conversation's session.
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";

import type { AgentToolResult, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

import { type Job, type Session, printable } from "../typescript/src/index.ts";
import { marked } from "./own-words.ts";
import { searchPath } from "./search-path.ts";
import { type SandboxOf, addTool } from "./tool.ts";

const pageBytes = 40_000;
const run = Type.String({ description: "The id that start_job gave, as in r41" });
const offset = Type.Optional(Type.Integer({ minimum: 0, description: "Read from this byte on" }));

function said(text: string, isError = false): AgentToolResult<undefined> {
  return { content: [{ type: "text", text }], details: undefined, isError };
}

/** Another session's run is as unknown as one that never was. */
async function jobOf(session: Session, id: string): Promise<Job> {
  const jobs = await session.jobs({ ended: true });
  if (!jobs.some((job) => job.run === id)) throw new Error(`This session has no job ${printable(id)}`);
  return session.job(id);
}

/** Its state and its output from that offset on; without one, the latest. */
async function report(job: Job, from: number | undefined): Promise<string> {
  const info = await job.show();
  const page = await job.read({ offset: from ?? Math.max(info.logStart, info.logEnd - pageBytes) });
  const data = page.data.subarray(0, pageBytes);
  const state = info.state === "job" ? "running" : info.state;
  const lines = [`${job.id} is ${state}; the next offset is ${page.offset + data.length}.`];
  if (info.state === "ended") {
    const result = await job.wait();
    lines.push(`It ended with ${result.exitCode}.`, ...(result.noteworthy ? [result.notice] : []));
  }
  return `${stripVTControlCharacters(data.toString())}\n${marked(lines.join("\n"))}`;
}

async function printed(job: Job, text: string, from: number, signal: AbortSignal): Promise<boolean> {
  const wanted = Buffer.from(text);
  let tail = Buffer.alloc(0);
  for await (const { data } of job.logs({ offset: from, follow: true, signal })) {
    const bytes = Buffer.concat([tail, data]);
    if (text !== "" && bytes.includes(wanted)) return true;
    tail = bytes.subarray(Math.max(0, bytes.length - wanted.length));
  }
  return text === "";
}

function addWaiting(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  addTool(pi, {
    name: "wait_job",
    label: "wait_job",
    description: "Wait until a job ends or prints a text, then read it. If the time is up, the job goes on.",
    parameters: Type.Object({
      run,
      until: Type.Optional(Type.String({ description: "Wait only until the output holds this exact text" })),
      offset,
      timeout: Type.Optional(
        Type.Number({ exclusiveMinimum: 0, maximum: 86_400, description: "In seconds; default: 30" }),
      ),
    }),
    execute: (_id, input, cancelled, _onUpdate, context) =>
      sandboxOf(context).use(async (session) => {
        const job = await jobOf(session, input.run);
        const over = new AbortController();
        const signal = cancelled ? AbortSignal.any([over.signal, cancelled]) : over.signal;
        const came = await Promise.race([
          printed(job, input.until ?? "", input.offset ?? 0, signal),
          sleep((input.timeout ?? 30) * 1000, undefined, { signal }),
        ]).finally(() => {
          over.abort();
        });
        const late = came === undefined ? `\n${marked("The time is up.")}` : "";
        return said((await report(job, input.offset)) + late, came === false);
      }),
  });
}

export function addJobTools(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  addTool(pi, {
    name: "start_job",
    label: "start_job",
    description: "Start a server or a watcher in the background, for read_job, wait_job and stop_job.",
    parameters: Type.Object({ command: Type.String({ description: "The text for bash -c" }) }),
    execute: (_id, { command }, _signal, _onUpdate, context) =>
      sandboxOf(context).use(async (session) => {
        const env = { ...process.env, PATH: searchPath(), SBX_TURN: sandboxOf(context).turn };
        const job = await session.startJob({ shell: command, cwd: context.cwd, env });
        return said(await report(job, 0));
      }),
  });
  addTool(pi, {
    name: "read_job",
    label: "read_job",
    description: "Read a job's state and its latest output, up to 40,000 bytes a call.",
    parameters: Type.Object({ run, offset }),
    execute: (_id, input, _signal, _onUpdate, context) =>
      sandboxOf(context).use(async (session) =>
        said(await report(await jobOf(session, input.run), input.offset)),
      ),
  });
  addWaiting(pi, sandboxOf);
  addTool(pi, {
    name: "stop_job",
    label: "stop_job",
    description: "End a job and all that it started.",
    parameters: Type.Object({ run }),
    execute: (_id, input, _signal, _onUpdate, context) =>
      sandboxOf(context).use(async (session) => {
        const job = await jobOf(session, input.run);
        await job.cancel();
        return said(await report(job, undefined));
      }),
  });
}
