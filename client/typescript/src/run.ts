import { Readable } from "node:stream";

import { type Text, toBuffer } from "./bytes.ts";
import * as is from "./checks.ts";
import type { Input, RunOptions } from "./command.ts";
import type { Connection } from "./connection.ts";
import { Controls } from "./controls.ts";
import { SbxError, asError, hasCode } from "./errors.ts";
import type { Inbox, Notification } from "./inbox.ts";
import type { Pool } from "./pool.ts";
import type { Resumed, RunResult, Stream, Violation, Waiting } from "./results.ts";

/** The streams are the last attempt's, and empty if `onOutput` took them. */
export interface Completed extends RunResult {
  stdout: Buffer;
  stderr: Buffer;
}

const usualMaxOutput = 64 << 20;
/** How long slow callbacks may delay the result of a cancelled run. The daemon kills after 2 s. */
const patienceMilliseconds = 3000;

/** A command in the foreground. It is cancelled if this process ends. */
export class Run extends Controls {
  /** Rejects only if sbx failed, or a callback or the input threw. The command is then ended. */
  readonly result: Promise<Completed>;
  readonly #pool: Pool;
  readonly #connection: Connection;
  readonly #options: RunOptions;
  readonly #state: { finished: boolean };
  #collected: Record<Stream, Buffer[]> = { stdout: [], stderr: [] };
  #collectedBytes = 0;
  #failure: Error | undefined;
  #patience: NodeJS.Timeout | undefined;
  #callbacksAbandoned = false;
  #stopWaiting: ((nothing?: unknown) => void) | undefined;

  /** @internal */
  constructor(pool: Pool, id: string, connection: Connection, options: RunOptions) {
    const state = { finished: false };
    super(id, async (method, params) => {
      // By then the connection may be another run's.
      if (state.finished) throw new SbxError("unknown-run", `${id} has finished`);
      return connection.call(method, params);
    });
    this.#pool = pool;
    this.#connection = connection;
    this.#options = options;
    this.#state = state;
    this.result = this.#follow(connection.listener as Inbox);
    // The caller may be busy with the input, and look at the result later.
    this.result.catch(() => undefined);
    if (options.input !== undefined) this.#feed(options.input).catch(this.#fail.bind(this));
  }

  async cancel(): Promise<void> {
    this.#askToCancel();
    await this.result.catch(() => undefined);
  }

  #askToCancel(): void {
    if (this.#state.finished || this.#patience) return;
    this.#patience = setTimeout(() => { this.#abandonCallbacks(); }, patienceMilliseconds);
    // The daemon reads requests while our output waits. If it fails, the result tells.
    this.#connection.call("run.cancel", { run: this.id }).catch(() => undefined);
  }

  #abandonCallbacks(): void {
    this.#callbacksAbandoned = true;
    this.#stopWaiting?.();
  }

  #fail(error: unknown): void {
    this.#failure ??= asError(error);
    this.#abandonCallbacks();
    this.#askToCancel();
  }

  async #follow(inbox: Inbox): Promise<Completed> {
    const { signal, input } = this.#options;
    const abort = (): void => { this.#askToCancel(); };
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    try {
      for (;;) {
        const notification = await inbox.next();
        if ((notification.params as { run?: string }).run !== this.id) continue;
        if (notification.method === "run.finished") return this.#complete(notification);
        if (!this.#callbacksAbandoned) await this.#deliver(notification).catch(this.#fail.bind(this));
      }
    } finally {
      this.#state.finished = true;
      signal?.removeEventListener("abort", abort);
      clearTimeout(this.#patience);
      // A read that still waits would keep Node alive.
      if (input instanceof Readable) input.destroy();
      this.#pool.release(this.#connection);
    }
  }

  #complete({ params }: Notification): Completed {
    if (this.#failure) throw this.#failure;
    const { stdout, stderr } = this.#collected;
    const { result } = params as { result: RunResult };
    return { ...result, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
  }

  #deliver(notification: Notification): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#stopWaiting = resolve;
      Promise.resolve(this.#callBack(notification)).then(resolve, reject);
    });
  }

  #callBack({ method, params }: Notification): unknown {
    const options = this.#options;
    switch (method) {
      case "run.output": {
        const { data, stream } = params as { data: Text; stream: Stream };
        return (options.onOutput ?? this.#collect.bind(this))(toBuffer(data), stream);
      }
      case "run.violation": return options.onViolation?.((params as { violation: Violation }).violation);
      case "run.waiting": return options.onWaiting?.(params as Waiting);
      case "run.resumed": return options.onResumed?.(params as Resumed);
      case "run.retrying":
        this.#collected = { stdout: [], stderr: [] };
        this.#collectedBytes = 0;
        return options.onRetry?.();
      default: return undefined;
    }
  }

  #collect(data: Buffer, stream: Stream): void {
    const most = this.#options.maxOutput ?? usualMaxOutput;
    this.#collectedBytes += data.length;
    if (this.#collectedBytes > most) {
      const remedy = 'use "onOutput" or "shape", or raise "maxOutput"';
      throw new SbxError("limit-exceeded", `the command wrote more than ${String(most)} bytes; ${remedy}`);
    }
    this.#collected[stream].push(data);
  }

  async #feed(input: Input): Promise<void> {
    // A command need not read all of its input.
    const wasTaken = (sent: Promise<void>): Promise<boolean> =>
      sent.then(() => true, (error: unknown) => {
        if (hasCode(error, "unknown-run", "disconnected", "closed")) return false;
        throw error;
      });
    for await (const chunk of typeof input === "string" || input instanceof Uint8Array ? [input] : input) {
      is.checkValue("input", chunk, { ...is.bytes, wanted: "made of well-formed strings or Uint8Arrays" });
      if (!(await wasTaken(this.write(chunk)))) return;
    }
    await wasTaken(this.end());
  }
}
