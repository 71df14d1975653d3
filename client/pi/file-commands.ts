// The file tools do their reading and writing inside the sandbox. A check before an open out here could be
// raced by a job that changes a link, and would know nothing of questions or undo.
import type { Completed, Session, SessionInfo } from "../typescript/src/index.ts";
import { marked } from "./own-words.ts";
import { unwritableSearchPath } from "./search-path.ts";

const ripgrep = "rg --no-config --hidden --null --glob '!.git'";

const templates = {
  read: "head -c {{bytes}} -- {{path}}",
  write: "mkdir -p -- {{directory}} && cat > {{path}}",
  ls: "ls -Ap -- {{directory}}",
  find: `cd -- {{directory}} && ${ripgrep} --no-require-git --files`,
  grep:
    `cd -- {{directory}} && ${ripgrep} --line-number --with-filename --no-heading --no-context-separator ` +
    "--max-columns 500 --max-columns-preview {{case}} {{syntax}} --glob {{glob}} --context {{context}} " +
    "--regexp {{pattern}} -- {{path}} | head -n {{lines}}",
};

/** Declared commands run in every command mode, so a user who turns commands off keeps the file tools. */
export const declaredFileCommands = Object.fromEntries(
  Object.entries(templates).map(([tool, run]) => [
    `pi:${tool}`,
    { run, description: `use the ${tool} tool` },
  ]),
);

/** Neither the model nor the user has a use for these in the daemon's description. */
export function withoutFileCommands(description: string): string {
  return description
    .replace(/--declared pi:\w+ [^()]*\(use the \w+ tool\)(, )?/g, "")
    .replace(" Declared commands: .", "")
    .replace("), .", ").");
}

interface Runner {
  readonly turn: string;
  use(act: (session: Session, info: SessionInfo) => Promise<Completed>): Promise<Completed>;
}

/** The commands of one call of a file tool. */
export class FileCommands {
  /** What the model must hear although the call succeeds, such as that a search skipped a folder. */
  readonly notices: string[] = [];
  readonly #runner: Runner;
  readonly #signal: AbortSignal | undefined;

  constructor(runner: Runner, signal: AbortSignal | undefined) {
    this.#runner = runner;
    this.#signal = signal;
  }

  async perform(
    tool: "read" | "write" | "ls",
    values: Record<string, string>,
    input?: string,
  ): Promise<Buffer> {
    const ran = await this.#run(tool, values, input === undefined ? undefined : Buffer.from(input));
    if (ran.exitCode !== 0) throw failure(ran);
    return ran.stdout;
  }

  /** A walk goes on past what it may not read, so it has failed only if it complains and found nothing. */
  async walk(tool: "find" | "grep", values: Record<string, string>): Promise<string> {
    const ran = await this.#run(tool, values);
    if (ran.outcome !== "exited" || (ran.stdout.length === 0 && ran.stderr.length > 0)) throw failure(ran);
    if (ran.stderr.length > 0 && !ran.noteworthy) this.notices.push(complaint(ran));
    return ran.stdout.toString();
  }

  async #run(tool: string, values: Record<string, string>, input?: Buffer): Promise<Completed> {
    const ran = await this.#runner.use(async (session, info) => {
      // The user's other variables could change what these programs print.
      const { HOME, XDG_CONFIG_HOME } = process.env;
      const PATH = await unwritableSearchPath(session, info);
      const env = { PATH, HOME, XDG_CONFIG_HOME, SBX_TURN: this.#runner.turn };
      const maxOutput = 128 << 20;
      return session.run({ declared: `pi:${tool}`, values, input, env, maxOutput, signal: this.#signal });
    });
    if (ran.noteworthy) this.notices.push(marked(ran.notice));
    return ran;
  }
}

function complaint(ran: Completed): string {
  return ran.stderr.subarray(0, 2000).toString().trim();
}

function failure(ran: Completed): Error {
  const notice = ran.noteworthy || ran.stderr.length === 0 ? marked(ran.notice) : "";
  return new Error(`${complaint(ran)}\n${notice}`.trim() || `it ended with ${String(ran.exitCode)}`);
}
