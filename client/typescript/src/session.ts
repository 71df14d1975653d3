import { Readable } from "node:stream";

import { type Bytes, type Text, toBuffer, toText } from "./bytes.ts";
import * as is from "./checks.ts";
import {
  type Environment, type JobOptions, type RunOptions, checkJob, checkRun, commandParams,
} from "./command.ts";
import { workplaces } from "./daemon.ts";
import { SbxError, hasCode } from "./errors.ts";
import { Inbox } from "./inbox.ts";
import { Job } from "./job.ts";
import { type CallOptions, type Pool, type Steps, callChecks } from "./pool.ts";
import type {
  Decision, Description, JobInfo, Operation, Policy, PolicySummary, RequestResult, SessionInfo,
} from "./results.ts";
import { type Completed, Run } from "./run.ts";

interface CommonOptions {
  /** Without one, it is the session that like callers share. */
  name?: string | undefined;
  policyFile?: Bytes | undefined;
  policyText?: Bytes | undefined;
  /** Where runs start and relative paths begin. By default the workspace if given, else this process's. */
  cwd?: Bytes | undefined;
  /** By default the client's. */
  env?: Environment | undefined;
}

export interface ChildOptions extends CommonOptions {
  name: string;
}

export interface SessionOptions extends CommonOptions {
  /** By default the work tree around `cwd`, else `cwd`. */
  workspace?: Bytes | undefined;
  profile?: string | undefined;
  backend?: string | undefined;
  /** The name of an open session. `Session.child` also opens the parent. */
  parent?: string | undefined;
  /** Never opens it. While no session of that `name` is open, calls fail with `unknown-session`. */
  existing?: boolean | undefined;
}

const childChecks: is.Checks<ChildOptions> = {
  name: is.text, policyFile: is.bytes, policyText: is.bytes, cwd: is.bytes, env: is.environment,
};
const sessionChecks: is.Checks<SessionOptions> = {
  ...childChecks, workspace: is.bytes, profile: is.text, backend: is.text, parent: is.text, existing: is.flag,
};

/** `..` is left for the daemon, which knows what it means after a link. */
function absolute(path: Bytes, base: () => Bytes): Text {
  const bytes = toBuffer(path);
  if (bytes.length === 0) throw is.invalid("a path is empty; leave the option out, or name a path");
  const slash = Buffer.from("/");
  return toText(bytes[0] === slash[0] ? bytes : Buffer.concat([toBuffer(base()), slash, bytes]));
}

function entries(env: Environment): Bytes[] {
  return Object.entries(env).flatMap(([name, value]): Bytes[] => {
    if (value === undefined) return [];
    return [typeof value === "string" ? `${name}=${value}` : Buffer.concat([Buffer.from(`${name}=`), value])];
  });
}

/** Names a session by all of its options, so it opens on first use. */
export class Session {
  readonly #pool: Pool;
  readonly #options: SessionOptions;
  readonly #cwd: Text;
  readonly #parent: Session | undefined;
  #opened: SessionInfo | undefined;
  #closed = false;

  /** @internal */
  constructor(pool: Pool, options: SessionOptions, parent?: Session) {
    is.checkOptions("a session", options, sessionChecks);
    if (options.existing) is.checkValue("name", options.name, is.text);
    const fromHere = (path?: Bytes): Text | undefined =>
      path === undefined ? undefined : absolute(path, () => process.cwd());
    const workspace = fromHere(options.workspace);
    this.#pool = pool;
    this.#parent = parent;
    this.#options = { ...options, workspace, policyFile: fromHere(options.policyFile) };
    this.#cwd = fromHere(options.cwd) ?? workspace ?? process.cwd();
    workplaces.add(String(this.#cwd)).add(String(workspace ?? this.#cwd));
  }

  /** Opens it now, so that a wrong policy shows early. If it is open, this only reports on it. */
  async open(options: CallOptions = {}): Promise<SessionInfo> {
    is.checkOptions("open", options, callChecks);
    await this.#parent?.open(options);
    const method = this.#options.existing ? "session.show" : "session.open";
    this.#opened = await this.#pool.call<SessionInfo>(method, this.#params(), options.signal);
    return this.#opened;
  }

  /** For a sub-agent. It has this session's workspace and grants, and its policy can only narrow. */
  child(options: ChildOptions): Session {
    is.checkOptions("a child session", options, childChecks);
    is.checkValue("name", options.name, is.text);
    const cwd = options.cwd === undefined ? this.#cwd : absolute(options.cwd, () => this.#cwd);
    return new Session(this.#pool, { ...options, cwd, env: options.env ?? this.#options.env }, this);
  }

  /** Runs a command to its end. One that fails or is refused is a result, and no error. */
  async run(options: RunOptions): Promise<Completed> {
    checkRun(options);
    if (options.stdin) throw is.invalid('"stdin" is for start, whose run you can write to; here use "input"');
    return (await this.start(options)).result;
  }

  /** As `run`, but resolves once the daemon has taken the command. */
  async start(options: RunOptions): Promise<Run> {
    checkRun(options);
    // Nothing reads a stream yet, so its error would end the process. Reading it will throw that error.
    if (options.input instanceof Readable) options.input.on("error", () => undefined);
    const stdin = options.input !== undefined || options.stdin;
    const command = { ...commandParams(options), stdin, shape: options.shape };
    return this.whileOpen(async (params) => {
      const [connection, { run }] = await this.#pool.begin<{ run: string }>(
        "run.start", { ...params, ...command }, options.signal,
        { ...this.#steps(), listen: (opened) => new Inbox(opened) },
      );
      return new Run(this.#pool, run, connection, { ...options });
    }, options);
  }

  /** Starts a command in the background. If the rules refuse it, `wait` says why. */
  async startJob(options: JobOptions): Promise<Job> {
    checkJob(options);
    const { resultFile: file } = options;
    const resultFile = file === undefined ? undefined : absolute(file, () => this.#cwd);
    const command = { ...commandParams(options), background: true, resultFile };
    const { run } = await this.whileOpen<{ run: string }>(
      (params) => this.#pool.call("run.start", { ...params, ...command }, undefined, this.#steps()),
      options,
    );
    return new Job(this.#pool, run);
  }

  /** The job with that id, which `jobs` or a run's result has given. */
  job(id: string): Job {
    return new Job(this.#pool, id);
  }

  async jobs(options: { ended?: boolean | undefined } = {}): Promise<JobInfo[]> {
    is.checkOptions("jobs", options, { ended: is.flag });
    const session = (await this.open()).name;
    return (await this.#pool.call<{ runs: JobInfo[] }>("run.list", { session, ...options })).runs;
  }

  /** Whether the policy allows it. Nobody is asked. */
  async check(operation: Operation, target: Bytes, options: CallOptions = {}): Promise<Decision> {
    is.checkValue("operation", operation, is.text);
    is.checkValue("target", target, is.bytes);
    return this.#call("policy.check", { operation, target }, options);
  }

  /** Asks the user, and resolves once the question has ended. The signal withdraws it. */
  async request(
    operation: Operation | "profile", target: Bytes, reason: string, options: CallOptions = {},
  ): Promise<RequestResult> {
    is.checkValue("operation", operation, is.text);
    is.checkValue("target", target, is.bytes);
    is.checkValue("reason", reason, is.text);
    return this.#call("access.request", { operation, target, reason }, options);
  }

  /** The sandbox in words, for a model's prompt. */
  describe(options: CallOptions = {}): Promise<Description> {
    return this.#call("session.describe", {}, options);
  }

  /** The policy in force. */
  policy(options: CallOptions = {}): Promise<Policy> {
    return this.#call("policy.show", {}, options);
  }

  /** Reads the policy's files as they are now. */
  validate(options: CallOptions = {}): Promise<PolicySummary> {
    return this.#call("policy.validate", {}, options);
  }

  /** Ends its runs, jobs and children, for every client. This object cannot be used again. */
  async close(): Promise<void> {
    if (this.#isClosed()) return;
    try {
      if (!this.#parent || this.#parent.#opened) await this.#pool.call("session.close", this.#params());
    } catch (error) {
      if (!hasCode(error, "unknown-session")) throw error;
    }
    this.#closed = true;
  }

  /** @internal Makes a call with the parameters that name this session, which it opens if need be. */
  async whileOpen<Result>(
    call: (params: object) => Promise<Result>, place: Pick<RunOptions, "cwd" | "env" | "signal"> = {},
  ): Promise<Result> {
    const { signal } = place;
    // Only the daemon knows a parent's name, and the workspace that another directory must not change.
    if (!this.#opened && (this.#parent || place.cwd !== undefined)) await this.open({ signal });
    try {
      return await call(this.#params(place));
    } catch (error) {
      if (!hasCode(error, "unknown-session")) throw error;
      await this.open({ signal });
      return call(this.#params(place));
    }
  }

  async #call<Result>(method: string, more: object, options: CallOptions): Promise<Result> {
    is.checkOptions("this call", options, callChecks);
    const { signal } = options;
    return this.whileOpen(
      (params) => this.#pool.call(method, { ...params, ...more }, signal, this.#steps()), { signal },
    );
  }

  /** The daemon opens whatever session a run names, and with a bare name that has the default policy. */
  #steps(): Steps {
    const { existing, name } = this.#options;
    return existing ? { precondition: { method: "session.show", params: { session: name } } } : {};
  }

  #isClosed(): boolean {
    return this.#closed || (this.#parent !== undefined && this.#parent.#isClosed());
  }

  #params({ cwd, env }: Pick<RunOptions, "cwd" | "env"> = {}): object {
    if (this.#isClosed()) throw new SbxError("closed", "this session has been closed; open another");
    const { name, profile, backend, policyFile, policyText } = this.#options;
    const parent = this.#parent ? this.#parent.#opened?.name : this.#options.parent;
    const workspace = this.#options.workspace ?? (parent === undefined ? this.#opened?.workspace : undefined);
    return {
      session: { name, workspace, profile, backend, policyFile, policyText, parent },
      cwd: cwd === undefined ? this.#cwd : absolute(cwd, () => this.#cwd),
      env: entries(env ?? this.#options.env ?? this.#pool.variables),
    };
  }
}
