import { type Text, toBuffer } from "./bytes.ts";
import * as is from "./checks.ts";
import { Controls } from "./controls.ts";
import { hasCode } from "./errors.ts";
import { type CallOptions, type Pool, callChecks } from "./pool.ts";
import type { JobInfo, LogPage, RunResult } from "./results.ts";

export interface LogOptions extends CallOptions {
  offset?: number | undefined;
  /** Waits until there is output at the offset, or the job has ended. */
  follow?: boolean | undefined;
}

const logChecks: is.Checks<LogOptions> = { ...callChecks, offset: is.count, follow: is.flag };

/** A run in the background, or what another has left running. It outlives the client. */
export class Job extends Controls {
  readonly #pool: Pool;

  /** @internal */
  constructor(pool: Pool, id: string) {
    super(id, pool.call.bind(pool));
    this.#pool = pool;
  }

  /** With `currentPolicy`, a job that may hold more than its policy now gives is the error `stale-run`. */
  async show(options: { currentPolicy?: boolean | undefined } = {}): Promise<JobInfo> {
    is.checkOptions("show", options, { currentPolicy: is.flag });
    return this.#pool.call("run.show", { run: this.id, ...options });
  }

  /** One page of the log. */
  async read(options: LogOptions = {}): Promise<LogPage> {
    is.checkOptions("read", options, logChecks);
    const { signal, ...params } = options;
    type Page = Omit<LogPage, "data"> & { data: Text };
    const page = await this.#pool.call<Page>("run.logs", { run: this.id, ...params }, signal);
    return { ...page, data: toBuffer(page.data) };
  }

  /** The pages that are there now; with `follow`, all until the job ends. */
  async *logs(options: LogOptions = {}): AsyncGenerator<LogPage, void> {
    for (let page = await this.read(options); ; page = await this.read({ ...options, offset: page.next })) {
      if (page.data.length > 0 || page.dropped > 0) yield page;
      if (!page.more && (page.ended || !options.follow)) return;
    }
  }

  /** The signal ends the wait, and not the job. */
  async wait(options: CallOptions = {}): Promise<RunResult> {
    is.checkOptions("wait", options, callChecks);
    const reply = await this.#pool.call<{ result: RunResult }>("run.wait", { run: this.id }, options.signal);
    return reply.result;
  }

  async cancel(): Promise<void> {
    try {
      await this.#pool.call("run.cancel", { run: this.id });
    } catch (error) {
      // A job that has ended by itself is as good as cancelled; one that never was is a mistake.
      if (!hasCode(error, "unknown-run") || (await this.show()).state !== "ended") throw error;
    }
  }
}
