// The agents' side, on broker.sock. Nothing here can widen a session; that is in approver.ts.
import * as is from "./checks.ts";
import { Job } from "./job.ts";
import { type ClientOptions, Pool } from "./pool.ts";
import type { DaemonStatus, SessionInfo } from "./results.ts";
import { Session, type SessionOptions } from "./session.ts";

export { type Bytes, type Text, printable } from "./bytes.ts";
export type {
  CommandOptions, Environment, Input, JobOptions, RunOptions, Shape, TerminalSize,
} from "./command.ts";
export { type ErrorCode, SbxError } from "./errors.ts";
export type { Job, LogOptions } from "./job.ts";
export type { CallOptions, ClientOptions } from "./pool.ts";
export type * from "./results.ts";
export type { Completed, Run } from "./run.ts";
export type { ChildOptions, Session, SessionOptions } from "./session.ts";

/** Connects, and starts the daemon, when a call needs it. While idle it does not keep Node alive. */
export class Client {
  readonly #pool: Pool;

  constructor(options: ClientOptions = {}) {
    this.#pool = new Pool("broker", options);
  }

  session(options: SessionOptions = {}): Session {
    return new Session(this.#pool, options);
  }

  /** Any run, by its id. */
  job(id: string): Job {
    is.checkValue("id", id, is.text);
    return new Job(this.#pool, id);
  }

  async sessions(): Promise<SessionInfo[]> {
    return (await this.#pool.call<{ sessions: SessionInfo[] }>("session.list", {})).sessions;
  }

  status(): Promise<DaemonStatus> {
    return this.#pool.call("daemon.status", {});
  }

  /** Cancels its runs and fails its calls. Sessions and jobs stay. */
  close(): void {
    this.#pool.close();
  }
}
