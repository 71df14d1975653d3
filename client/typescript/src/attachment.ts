import * as is from "./checks.ts";
import type { Connection } from "./connection.ts";
import { SbxError, asError, hasCode } from "./errors.ts";
import { Inbox } from "./inbox.ts";
import type { Pool } from "./pool.ts";
import type { Choice, Question } from "./results.ts";

export type Answer = Choice | { choice: Choice; retry?: boolean | undefined };

export interface ApproverOptions {
  /** Only this session's questions, by its name. By default all. */
  session?: string | undefined;
  /**
   * Shows a question to the user. The signal fires if it ends otherwise, so take the dialog down then.
   * Throwing, or an answer that was not offered, means no.
   */
  onQuestion: (question: Question, signal: AbortSignal) => Answer | Promise<Answer>;
  /** The number of questions behind the one that is shown has changed. */
  onQueue?: ((waiting: number) => void) | undefined;
  /** An answer failed, or the daemon has gone. By default a warning of the process. */
  onError?: ((error: Error) => void) | undefined;
  /** Whether being attached keeps Node alive. By default it does not. */
  keepAlive?: boolean | undefined;
}

type Event =
  | Question
  | { event: "answered" | "withdrawn"; id: string; reason?: string }
  | { event: "queue"; waiting: number };

const approverChecks: is.Checks<ApproverOptions> = {
  session: is.text, onQuestion: is.callback, onQueue: is.callback, onError: is.callback, keepAlive: is.flag,
};

function answerParams(answer: Answer): object {
  const params = typeof answer === "string" ? { choice: answer } : answer;
  is.checkOptions("an answer", params, { choice: is.text, retry: is.flag });
  return params;
}

/** Brings the daemon's questions to a host's own interface. */
export class Approver {
  readonly #pool: Pool;
  readonly #options: ApproverOptions;
  readonly #shown = new Map<string, AbortController>();
  #attaching: Promise<void> | undefined;
  #connection: Connection | undefined;
  #detached = new AbortController();

  /** @internal */
  constructor(pool: Pool, options: ApproverOptions) {
    is.checkOptions("an approver", options, approverChecks);
    is.checkValue("onQuestion", options.onQuestion, is.callback);
    this.#pool = pool;
    this.#options = { ...options };
  }

  get attached(): boolean {
    return this.#connection?.isOpen ?? false;
  }

  /** Attaches unless it is attached. A new daemon knows no approver, so call it before each command. */
  attach(): Promise<void> {
    return (this.#attaching ??= this.#ensureAttached().finally(() => (this.#attaching = undefined)));
  }

  /** Its open question goes to another approver, or is a no. */
  detach(): void {
    const error = new SbxError("closed", "the approver was detached");
    this.#detached.abort(error);
    this.#detached = new AbortController();
    this.#connection?.close(error);
  }

  async #ensureAttached(): Promise<void> {
    const { signal } = this.#detached;
    if (this.#connection && (await this.#pool.isCurrent(this.#connection))) return;
    const [connection] = await this.#pool.begin(
      "approver.attach", { session: this.#options.session }, signal,
      { listen: (opened) => new Inbox(opened) },
    );
    connection.keepNodeAlive(this.#options.keepAlive ?? false);
    this.#connection = connection;
    void this.#listen(connection, connection.listener as Inbox);
  }

  async #listen(connection: Connection, inbox: Inbox): Promise<void> {
    try {
      for (;;) {
        const { method, params } = await inbox.next();
        if (method === "approval" && connection.isOpen) this.#take(connection, params as Event);
      }
    } catch (error) {
      connection.close(asError(error));
      this.#pool.release(connection);
      for (const id of this.#shown.keys()) this.#takeDown(id, error);
      if (!hasCode(error, "closed")) this.#report(error);
    }
  }

  #take(connection: Connection, event: Event): void {
    if (event.event === "ask") void this.#ask(connection, event);
    else if (event.event === "queue") this.#options.onQueue?.(event.waiting);
    else this.#takeDown(event.id, new SbxError("question-closed", event.reason ?? event.event));
  }

  #takeDown(id: string, reason: unknown): void {
    this.#shown.get(id)?.abort(reason);
    this.#shown.delete(id);
  }

  async #ask(connection: Connection, question: Question): Promise<void> {
    const { id } = question;
    const dialog = new AbortController();
    this.#shown.set(id, dialog);
    try {
      const answer = await this.#options.onQuestion(question, dialog.signal);
      if (dialog.signal.aborted) return;
      this.#shown.delete(id);
      await connection.call("approver.answer", { ...answerParams(answer), id });
    } catch (error) {
      if (dialog.signal.aborted) return;
      this.#shown.delete(id);
      // If the question has ended meanwhile, there is nothing left to refuse.
      connection.call("approver.answer", { id, choice: "deny" }).catch(() => undefined);
      this.#report(error);
    }
  }

  #report(error: unknown): void {
    if (this.#options.onError) this.#options.onError(asError(error));
    else process.emitWarning(asError(error));
  }
}
