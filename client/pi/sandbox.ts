// One conversation's session in the daemon.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

import { Admin, type Approver } from "../typescript/src/approver.ts";
import {
  Client,
  type Completed,
  type RunOptions,
  SbxError,
  type Session,
  type SessionInfo,
  type SessionOptions,
  printable,
} from "../typescript/src/index.ts";
import { declaredFileCommands, withoutFileCommands } from "./file-commands.ts";
import { explain } from "./own-words.ts";
import { guardProjectCode } from "./project-code.ts";
import { askUser } from "./questions.ts";

/**
 * Sub-agents are other processes, or other copies of this extension in this one. Both find their parent
 * here.
 */
export const parentVariable = "SBX_PI_PARENT";
const ownPrefix = `pi-${String(process.pid)}-`;

export class Sandbox {
  readonly name: string;
  readonly parent = process.env[parentVariable];
  readonly admin = new Admin();
  readonly #client = new Client();
  /** Only `#openWith` opens it: a run that did would lack its policy. */
  readonly #session: Session;
  readonly #firstProfile: string | undefined;
  readonly #context: ExtensionContext;
  readonly #approver: Approver | undefined;
  #lastOpening: Promise<unknown> = Promise.resolve();
  #everOpened = false;
  /** For the runs that `sbxctl undo last` is to take back together. Empty between turns. */
  turn = "";

  constructor(context: ExtensionContext, profile: string | undefined) {
    const { parent } = this;
    this.name =
      ownPrefix +
      context.sessionManager
        .getSessionId()
        .replace(/[^a-z0-9]/gi, "")
        .slice(-8);
    this.#context = context;
    this.#firstProfile = profile;
    this.#session = this.#client.session({ name: this.name, cwd: context.cwd, existing: true });
    if (!parent?.startsWith(ownPrefix)) process.env[parentVariable] = this.name;
    if (this.speaksForUser) this.#approver = this.#makeApprover();
  }

  /** A sub-agent's interface, if it has one, is another agent. */
  get speaksForUser(): boolean {
    return this.#context.hasUI && this.parent === undefined;
  }

  /** Every use goes through here, since the session may not be open. */
  async use<Result>(act: (session: Session, info: SessionInfo) => Result | Promise<Result>): Promise<Result> {
    try {
      const opening = this.#lastOpening.then(() => this.#open());
      this.#lastOpening = opening.catch(() => undefined);
      return await act(this.#session, await opening);
    } catch (error) {
      throw new Error(explain(error), { cause: error });
    }
  }

  run(options: RunOptions): Promise<Completed> {
    const env = { ...(options.env ?? process.env), SBX_TURN: this.turn };
    return this.use((session) => session.run({ ...options, env }));
  }

  beginTurn(): void {
    this.turn = `${this.name}-${String(Date.now())}`;
  }

  endTurn(): void {
    this.turn = "";
  }

  describe(): Promise<string> {
    return this.use(async (session) => withoutFileCommands((await session.describe()).description));
  }

  /** For where nothing depends on it: whatever does will fail with the same error. */
  async prepare(): Promise<string | undefined> {
    return this.use(() => undefined).catch((error: unknown) => (error as Error).message);
  }

  async leave(keepSession: boolean): Promise<void> {
    if (process.env[parentVariable] === this.name) {
      if (this.parent === undefined) Reflect.deleteProperty(process.env, parentVariable);
      else process.env[parentVariable] = this.parent;
    }
    this.admin.close();
    this.#client.close();
    if (keepSession) return;
    if (!this.#everOpened) return;
    const closer = new Client();
    await closer
      .session({ name: this.name })
      .close()
      .catch(() => undefined);
    closer.close();
  }

  #makeApprover(): Approver {
    const context = this.#context;
    return this.admin.approver({
      session: this.name,
      onQuestion: (question, signal) => askUser(context, question, signal),
      onError: (error) => {
        context.ui.notify(explain(error), "warning");
        // A sub-agent may be at work, and it cannot open its parent's session.
        if (!context.isIdle()) void this.prepare();
      },
    });
  }

  async #open(): Promise<SessionInfo> {
    const { parent } = this;
    const info = await (parent === undefined ? this.#openOwn() : this.#openWith({ parent }));
    await this.#approver?.attach();
    this.#context.ui.setStatus("sbx", `sbx: ${printable(info.profile)}`);
    return info;
  }

  async #openWith(options: SessionOptions): Promise<SessionInfo> {
    const usual = { name: this.name, cwd: this.#context.cwd, profile: this.#firstProfile };
    const info = await this.#client.session({ ...usual, ...options }).open();
    this.#everOpened = true;
    return info;
  }

  async #openOwn(): Promise<SessionInfo> {
    try {
      const found = await this.#session.open();
      this.#everOpened = true;
      return found;
    } catch (error) {
      if (!(error instanceof SbxError && error.code === "unknown-session")) throw error;
    }
    const policyText = JSON.stringify({ version: 1, commands: { declared: declaredFileCommands } });
    await guardProjectCode(this.admin, await this.#openWith({ policyText }), this.#context.cwd);
    return this.#session.open();
  }
}
