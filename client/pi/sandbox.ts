// One conversation's session in the daemon.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

import { Admin, type Approver, type Grant } from "../typescript/src/approver.ts";
import {
  Client,
  type Completed,
  type RunOptions,
  type Session,
  type SessionInfo,
  printable,
} from "../typescript/src/index.ts";
import { fileToolPolicy, withoutFileCommands } from "./file-commands.ts";
import { explain } from "./own-words.ts";
import { guardProjectCode } from "./project-code.ts";
import { askUser } from "./questions.ts";

/**
 * Sub-agents are other processes, or other copies of this extension in this one. Both find their parent
 * here.
 */
export const parentVariable = "SBX_PI_PARENT";
const ownPrefix = `pi-${String(process.pid)}-`;

/**
 * What the user has chosen for a session. The daemon forgets it when it dies, which would widen the
 * sandbox.
 */
interface Choices {
  /** The temporary directory, which is new each time that the session opens. */
  opening: string;
  policy: string;
  profile: string;
  denials: Grant[];
}

// A reload replaces this module, and keeps the session.
const lasting = globalThis as { sbxPiChoices?: Map<string, Choices> };
const choicesOf = (lasting.sbxPiChoices ??= new Map<string, Choices>());

export class Sandbox {
  readonly name: string;
  readonly parent = process.env[parentVariable];
  readonly admin = new Admin();
  readonly #client = new Client();
  readonly #session: Session;
  readonly #context: ExtensionContext;
  readonly #approver: Approver | undefined;
  #lastOpening: Promise<unknown> = Promise.resolve();
  #everOpened = false;

  constructor(context: ExtensionContext, profile: string | undefined) {
    const { parent } = this;
    this.name =
      ownPrefix +
      context.sessionManager
        .getSessionId()
        .replace(/[^a-z0-9]/gi, "")
        .slice(-8);
    this.#context = context;
    const policy = parent === undefined ? { profile, policyText: fileToolPolicy } : { profile, parent };
    this.#session = this.#client.session({ name: this.name, cwd: context.cwd, ...policy });
    if (!parent?.startsWith(ownPrefix)) process.env[parentVariable] = this.name;
    if (this.speaksForUser) this.#approver = this.#makeApprover();
  }

  /** A sub-agent's interface, if it has one, is another agent. */
  get speaksForUser(): boolean {
    return this.#context.hasUI && this.parent === undefined;
  }

  /** Every use goes through here, since the daemon may be a new one that knows nothing of us. */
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
    return this.use((session) => session.run(options));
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
    choicesOf.delete(this.name);
    if (!this.#everOpened) return;
    // If the daemon has gone then so has the session, and none is started just to hear that.
    const closer = new Client({ daemon: false });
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
    let info = await this.#session.open();
    this.#everOpened = true;
    if (this.parent === undefined) {
      const choices = choicesOf.get(this.name);
      if (choices?.opening !== String(info.temporaryDirectory)) {
        await (choices
          ? this.#restore(choices, info)
          : guardProjectCode(this.admin, info, this.#context.cwd));
        info = await this.#session.open();
      }
      if (choices?.policy !== info.policy) await this.#remember(info);
    }
    await this.#approver?.attach();
    this.#context.ui.setStatus("sbx", `sbx: ${printable(info.profile)}`);
    return info;
  }

  async #remember({ temporaryDirectory, policy, profile }: SessionInfo): Promise<void> {
    const { grants } = await this.admin.grants(this.name);
    const denials = grants.filter((grant) => grant.effect === "deny" && grant.scope === "session");
    choicesOf.set(this.name, { opening: String(temporaryDirectory), policy, profile, denials });
  }

  async #restore({ profile, denials }: Choices, info: SessionInfo): Promise<void> {
    if (profile !== info.profile) await this.admin.setProfile(this.name, profile);
    for (const { operation, target, expires } of denials) {
      const seconds =
        expires === undefined ? undefined : Math.ceil((Date.parse(expires) - Date.now()) / 1000);
      if (seconds === undefined || seconds > 0)
        await this.admin.deny(this.name, operation, target, { seconds });
    }
  }
}
