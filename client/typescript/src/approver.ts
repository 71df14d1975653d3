// The user's side, on admin.sock. Call it for what the user has chosen, and never from a model's tool.
import { Approver, type ApproverOptions } from "./attachment.ts";
import type { Bytes, Text } from "./bytes.ts";
import * as is from "./checks.ts";
import { type ClientOptions, Pool } from "./pool.ts";
import type { Effect, Grant, Operation, PolicyChange, Reloaded } from "./results.ts";
import { Session } from "./session.ts";

export type { Answer, Approver, ApproverOptions } from "./attachment.ts";
export { type Bytes, type Text, printable } from "./bytes.ts";
export { type ErrorCode, SbxError } from "./errors.ts";
export type { ClientOptions } from "./pool.ts";
export type { Choice, Grant, Operation, PolicyChange, Question, Reloaded } from "./results.ts";

export interface GrantOptions {
  /** For the workspace and its repository, across restarts. By default it is for the session. */
  always?: boolean | undefined;
  seconds?: number | undefined;
}

/** A client's session, or the name of one that is open. */
export type SessionOrName = Session | string;

const grantChecks: is.Checks<GrantOptions> = { always: is.flag, seconds: is.number };
const sessionOrName: is.Check = {
  wanted: "a session or its name",
  fits: (value) => value instanceof Session || is.text.fits(value),
};

export class Admin {
  readonly #pool: Pool;

  constructor(options: ClientOptions = {}) {
    this.#pool = new Pool("admin", options);
  }

  /** It gets questions once its `attach` has resolved. */
  approver(options: ApproverOptions): Approver {
    return new Approver(this.#pool, options);
  }

  allow(
    session: SessionOrName, operation: Operation, target: Bytes, options: GrantOptions = {},
  ): Promise<Grant & PolicyChange> {
    return this.#grant(session, { effect: "allow", operation, target }, options);
  }

  deny(
    session: SessionOrName, operation: Operation, target: Bytes, options: GrantOptions = {},
  ): Promise<Grant & PolicyChange> {
    return this.#grant(session, { effect: "deny", operation, target }, options);
  }

  /** Those in force for one session, or all. */
  async grants(session?: SessionOrName): Promise<{ grants: Grant[]; problem?: Text }> {
    return this.#pool.call("grant.list", { session: await this.#nameOf(session) });
  }

  async revoke(id: string): Promise<{ id: string } & PolicyChange> {
    is.checkValue("id", id, is.text);
    return this.#pool.call("grant.revoke", { id });
  }

  async setProfile(
    session: SessionOrName, profile: string,
  ): Promise<{ name: string; profile: string } & PolicyChange> {
    is.checkValue("profile", profile, is.text);
    return this.#callFor(session, "session.setProfile", { profile });
  }

  /** Reads the policy's files again, for one session or all. One with a `problem` keeps its old policy. */
  async reload(session?: SessionOrName): Promise<Reloaded[]> {
    const params = { session: await this.#nameOf(session) };
    return (await this.#pool.call<{ sessions: Reloaded[] }>("policy.reload", params)).sessions;
  }

  /** Detaches its approvers and fails its calls. */
  close(): void {
    this.#pool.close();
  }

  async #grant(
    session: SessionOrName,
    rule: { effect: Effect; operation: Operation; target: Bytes },
    options: GrantOptions,
  ): Promise<Grant & PolicyChange> {
    is.checkValue("operation", rule.operation, is.text);
    is.checkValue("target", rule.target, is.bytes);
    is.checkOptions(rule.effect, options, grantChecks);
    return this.#callFor(session, "grant.add", { ...rule, ...options });
  }

  async #callFor<Result>(session: SessionOrName, method: string, more: object): Promise<Result> {
    is.checkValue("session", session, sessionOrName);
    if (typeof session === "string") return this.#pool.call(method, { session, ...more });
    return session.whileOpen((params) => this.#pool.call(method, { ...params, ...more }));
  }

  async #nameOf(session?: SessionOrName): Promise<string | undefined> {
    if (session !== undefined) is.checkValue("session", session, sessionOrName);
    return session instanceof Session ? (await session.open()).name : session;
  }
}
