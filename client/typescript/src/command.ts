// What to run: the options, their checks, and their form on the wire.
import { readFileSync } from "node:fs";
import { constants } from "node:os";

import type { Bytes } from "./bytes.ts";
import * as is from "./checks.ts";
import type { Resumed, Stream, Violation, Waiting } from "./results.ts";

export type Environment = Readonly<Record<string, Bytes | undefined>>;
export type Input = Bytes | Iterable<Bytes> | AsyncIterable<Bytes>;

export interface TerminalSize {
  rows?: number | undefined;
  columns?: number | undefined;
}

export interface Shape {
  lines?: number | undefined;
  lineLength?: number | undefined;
  bytes?: number | undefined;
}

/** Give one of `shell`, `argv` and `declared`. */
export interface CommandOptions {
  shell?: Bytes | undefined;
  argv?: readonly Bytes[] | undefined;
  declared?: string | undefined;
  values?: Readonly<Record<string, Bytes | readonly Bytes[]>> | undefined;
  /** A relative one starts at the session's. It does not change the workspace. */
  cwd?: Bytes | undefined;
  /** In place of the session's. */
  env?: Environment | undefined;
  umask?: number | undefined;
  /** In seconds. */
  timeout?: number | undefined;
  /** Keeps the input open for `write` and `end`. */
  stdin?: boolean | undefined;
  mergeOutput?: boolean | undefined;
  terminal?: TerminalSize | undefined;
  unsandboxed?: boolean | undefined;
  reason?: string | undefined;
}

export interface JobOptions extends CommandOptions {
  resultFile?: Bytes | undefined;
}

/** Callbacks come in order. While a promise from one is pending, the next waits, and so does the command. */
export interface RunOptions extends CommandOptions {
  /** All of the input. It is pulled only as fast as the command reads. */
  input?: Input | undefined;
  shape?: Shape | undefined;
  /** Ends the whole tree. The result's outcome is then `cancelled`. */
  signal?: AbortSignal | undefined;
  /** How many bytes are collected without `onOutput`: 64 MiB. More ends the run with `limit-exceeded`. */
  maxOutput?: number | undefined;
  onOutput?: ((data: Buffer, stream: Stream) => unknown) | undefined;
  onViolation?: ((violation: Violation) => unknown) | undefined;
  onWaiting?: ((waiting: Waiting) => unknown) | undefined;
  onResumed?: ((resumed: Resumed) => unknown) | undefined;
  /** The command starts again; the output so far was its first attempt's. */
  onRetry?: (() => unknown) | undefined;
}

const commandChecks: is.Checks<CommandOptions> = {
  shell: is.bytes,
  argv: is.words,
  declared: is.text,
  values: {
    wanted: "an object of strings, or of arrays of strings",
    fits: (value) =>
      is.isPlainObject(value) && Object.values(value).every((one) => is.words.fits([one].flat())),
  },
  cwd: is.bytes,
  env: is.environment,
  umask: is.count,
  timeout: is.number,
  stdin: is.flag,
  mergeOutput: is.flag,
  terminal: is.object,
  unsandboxed: is.flag,
  reason: is.text,
};

const runChecks: is.Checks<RunOptions> = {
  ...commandChecks,
  input: {
    wanted: "a well-formed string, a Uint8Array, or a stream or another iterable of them",
    fits: (value) =>
      typeof value === "object" && value !== null
        ? Symbol.iterator in value || Symbol.asyncIterator in value
        : is.text.fits(value),
  },
  shape: is.object,
  signal: is.abortSignal,
  maxOutput: is.count,
  onOutput: is.callback,
  onViolation: is.callback,
  onWaiting: is.callback,
  onResumed: is.callback,
  onRetry: is.callback,
};

const jobChecks: is.Checks<JobOptions> = { ...commandChecks, resultFile: is.bytes };
const shapeChecks: is.Checks<Shape> = { lines: is.count, lineLength: is.count, bytes: is.count };
export const sizeChecks: is.Checks<TerminalSize> = { rows: is.count, columns: is.count };

function checkCommand(call: string, options: CommandOptions, checks: Record<string, is.Check>): void {
  is.checkOptions(call, options, checks);
  if (options.terminal) is.checkOptions('"terminal"', options.terminal, sizeChecks);
  if ([options.shell, options.argv, options.declared].filter((given) => given !== undefined).length !== 1) {
    throw is.invalid(`${call} needs one of "shell", "argv" and "declared", and only one`);
  }
}

export function checkRun(options: RunOptions): void {
  checkCommand("a run", options, runChecks);
  if (options.shape) is.checkOptions('"shape"', options.shape, shapeChecks);
  if (options.input !== undefined && options.stdin !== undefined) {
    throw is.invalid('"input" is all of the input, so it excludes "stdin"');
  }
  if (options.onOutput && options.maxOutput !== undefined) {
    throw is.invalid('"maxOutput" limits collected output, so it excludes "onOutput"');
  }
}

export function checkJob(options: JobOptions): void {
  checkCommand("a job", options, jobChecks);
}

/** Node reads the mask by clearing it for a moment, in which another thread could make a file open to all. */
function ownUmask(): number {
  const status = process.platform === "linux" ? readFileSync("/proc/self/status", "latin1") : "";
  const shown = /^Umask:\s*(\d+)/m.exec(status)?.[1];
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- other systems have no other way
  return shown === undefined ? process.umask() : parseInt(shown, 8);
}

export function commandParams(options: CommandOptions): object {
  const { shell, argv, declared, values, timeout, stdin, mergeOutput, terminal } = options;
  const { unsandboxed, reason, umask = ownUmask() } = options;
  return { shell, argv, declared, values, timeout, stdin, mergeOutput, terminal, unsandboxed, reason, umask };
}

export function signalNumber(signal: NodeJS.Signals | number): number {
  const known: Record<string, number | undefined> = constants.signals;
  const number = typeof signal === "string" ? known[signal] : signal;
  is.checkValue("signal", number, { ...is.count, wanted: 'a number, or a name such as "SIGINT"' });
  return number ?? 0;
}
