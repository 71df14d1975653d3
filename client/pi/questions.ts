// A question of the daemon as one of pi's dialogs.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

import { type Answer, type Choice, type Question, type Text, printable } from "../typescript/src/approver.ts";

/** The dialog takes the keys from the editor, where "j" and Enter were only part of a message. */
const strayKeysMilliseconds = 500;

const labels: Record<Choice, string> = {
  deny: "Deny",
  once: "Allow once",
  session: "Allow for the session",
  always: "Allow always in this project",
};

/** Deny comes first, so that Enter denies. */
function offersFor({ choices, retry }: Question): Map<string, Answer> {
  const offers = new Map<string, Answer>([[labels.deny, "deny"]]);
  for (const choice of choices.filter((offered) => offered !== "deny")) {
    offers.set(labels[choice] + (retry ? ", and retry" : ""), { choice, retry });
  }
  if (retry && choices.includes("session"))
    offers.set(`${labels.session}, and let the agent adapt`, "session");
  return offers;
}

function describeMoment(question: Question): string {
  if (question.when === "in-place") return "a command is waiting";
  if (question.unsandboxed) return "a command wants to LEAVE THE SANDBOX";
  if (question.when === "after-failure") return "a command has failed";
  return question.run ? "a command is about to start" : "the agent asks ahead";
}

function describeGrant({ kind, operation, unsandboxed, grant, paths }: Question): string {
  if (paths) return "the change above";
  const what = printable(grant);
  if (kind === "profile") return `the profile ${what} in place of the present one`;
  if (unsandboxed) return `one run with no sandbox, and all your rights, of: ${what}`;
  if (kind === "command") return `running, in the sandbox, exactly: ${what}`;
  if (kind === "credential") return `using your login for ${what}`;
  if (kind === "service") return `all that the service ${what} does, outside the sandbox`;
  if (operation === "connect") return `connections to ${what}, through which data can also leave`;
  const access = operation === "read" ? "reading" : "reading, writing and deleting";
  return `${access} ${what} and anything below it`;
}

function row(label: string, text: Text | undefined, limit = Infinity): string[] {
  const shown = printable(text ?? "");
  return shown ? [label.padEnd(13) + (shown.length > limit ? `${shown.slice(0, limit)}...` : shown)] : [];
}

/** What is granted is never shortened. It comes last, so that a long command cannot push it out of sight. */
function describe(question: Question): string {
  const isCommand = question.kind === "command";
  const warning = "this is a credential, a device, a service, or code that runs outside the sandbox";
  return [
    `sbx question ${question.id}: ${describeMoment(question)}`,
    ...row("Session", question.session),
    ...row("Command", isCommand ? "" : question.command, 400),
    ...row("Program", question.program, 100),
    ...row("Agent says", question.reason, isCommand ? Infinity : 600),
    ...row("Wants to", isCommand ? "" : `${question.operation} ${printable(question.target)}`, 600),
    ...row(isCommand ? "Asked since" : "Reason", question.rule, 400),
    ...String(question.diff ?? "").split("\n").flatMap((line) => row("", line)),
    ...row("Directory", question.cwd),
    ...row("Take care", question.guarded ? warning : ""),
    ...row("A yes gives", describeGrant(question)),
  ].join("\n");
}

export async function askUser(
  context: ExtensionContext,
  question: Question,
  signal: AbortSignal,
): Promise<Answer> {
  const { ui, mode } = context;
  const offers = offersFor(question);
  signal.addEventListener("abort", () => {
    ui.notify(`[sbx] Question ${question.id} needs no answer any more: ${(signal.reason as Error).message}`);
  });
  for (;;) {
    const shownAt = performance.now();
    const answer = offers.get((await ui.select(describe(question), [...offers.keys()], { signal })) ?? "");
    if (answer === undefined || answer === "deny") return "deny";
    if (mode !== "tui" || performance.now() - shownAt >= strayKeysMilliseconds) return answer;
  }
}
