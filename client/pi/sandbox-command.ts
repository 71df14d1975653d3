// /sandbox: the user's view of the policy, and their changes to it.
import { homedir } from "node:os";

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

import type { Grant, PolicyChange } from "../typescript/src/approver.ts";
import { type Operation, printable } from "../typescript/src/index.ts";
import { explain } from "./own-words.ts";
import type { Sandbox } from "./sandbox.ts";

interface Verb {
  usage: string;
  /** Its groups are the arguments. */
  pattern: RegExp;
  changes: boolean;
  act: (sandbox: Sandbox, words: (string | undefined)[]) => Promise<string[]>;
}

export const operations: Operation[] = ["read", "write", "delete", "host", "socket", "command"];
const access = `(${operations.join("|")}) +(.+?)`;

/** No shell has been at these words. */
export function expandHome(operation: string, target: string): string {
  return operation === "command" ? target : target.replace(/^~(?=\/|$)/, homedir);
}

function describeGrant({ id, effect, operation, target, scope }: Grant): string {
  return `${id}  ${effect} ${operation} ${printable(target)} (${scope})`;
}

function describeEnded({ endedRuns }: PolicyChange): string[] {
  return endedRuns.map((run) => `${run} could not be put under the new policy, and was ended.`);
}

function show(sandbox: Sandbox): Promise<string[]> {
  return sandbox.use(async (_session, { name, workspace, profile, warnings }) => {
    const { grants } = await sandbox.admin.grants(name);
    return [
      `Session ${name} in ${printable(workspace)}, with the profile ${profile}`,
      await sandbox.describe(),
      ...warnings.map((warning) => `Warning: ${printable(warning)}`),
      ...(grants.length > 0 ? ["Grants:", ...grants.map(describeGrant)] : ["No grants."]),
      `Every rule: sbxctl policy show --session ${name}. Changes: /sandbox help`,
    ];
  });
}

async function check(
  sandbox: Sandbox,
  [operation = "", given = ""]: (string | undefined)[],
): Promise<string[]> {
  const { allowed, target, rule } = await sandbox.use((session) =>
    session.check(operation as Operation, expandHome(operation, given)),
  );
  return [`${allowed ? "Allowed" : "Refused"}: ${operation} ${printable(target)}: ${printable(rule)}`];
}

function granting(effect: "allow" | "deny"): Verb {
  return {
    usage: "OPERATION TARGET [--always]",
    pattern: new RegExp(`^${access}( +--always)?$`),
    changes: true,
    async act(sandbox, [operation = "", target = "", always]) {
      const grant = await sandbox.use((session) =>
        sandbox.admin[effect](session, operation as Operation, expandHome(operation, target), {
          always: !!always,
        }),
      );
      return [describeGrant(grant), ...describeEnded(grant)];
    },
  };
}

async function revoke(sandbox: Sandbox, [id = ""]: (string | undefined)[]): Promise<string[]> {
  const change = await sandbox.use(() => sandbox.admin.revoke(id));
  return [`${id} is revoked.`, ...describeEnded(change)];
}

async function setProfile(sandbox: Sandbox, [name = ""]: (string | undefined)[]): Promise<string[]> {
  const change = await sandbox.use((session) => sandbox.admin.setProfile(session, name));
  return [`The profile is now ${change.profile}.`, ...describeEnded(change)];
}

async function reload(sandbox: Sandbox): Promise<string[]> {
  const sessions = await sandbox.use((session) => sandbox.admin.reload(session));
  return sessions.flatMap((one) =>
    one.problem === undefined
      ? [`${one.name} has read its policy again.`, ...describeEnded(one)]
      : [`${one.name} keeps its old policy: ${printable(one.problem)}`],
  );
}

const verbs = new Map<string, Verb>([
  ["", { usage: "", pattern: /^$/, changes: false, act: show }],
  ["check", { usage: "OPERATION TARGET", pattern: new RegExp(`^${access}$`), changes: false, act: check }],
  ["allow", granting("allow")],
  ["deny", granting("deny")],
  ["revoke", { usage: "ID", pattern: /^(\S+)$/, changes: true, act: revoke }],
  ["profile", { usage: "NAME", pattern: /^(\S+)$/, changes: true, act: setProfile }],
  ["reload", { usage: "", pattern: /^$/, changes: true, act: reload }],
]);

const help = [
  ...[...verbs].map(([name, { usage }]) => `/sandbox ${name} ${usage}`.trimEnd()),
  `OPERATION is one of: ${operations.join(", ")}`,
];

/**
 * Another extension may have passed a model's text on as a prompt, so only a dialog shows that it is the
 * user.
 */
async function userAgrees(sandbox: Sandbox, context: ExtensionContext, line: string): Promise<boolean> {
  if (!sandbox.speaksForUser)
    throw new Error("only the user changes the policy, in pi's interface or with sbxctl");
  return context.ui.confirm("Change the sandbox?", `/sandbox ${printable(line)}`);
}

async function obey(sandbox: Sandbox, context: ExtensionContext, line: string): Promise<string[]> {
  const [name = ""] = line.split(" ");
  const verb = verbs.get(name);
  const words = verb?.pattern.exec(line.slice(name.length).trim());
  if (!verb || !words) return help;
  if (verb.changes && !(await userAgrees(sandbox, context, line))) return ["Nothing was changed."];
  const lines = await verb.act(sandbox, words.slice(1));
  // The footer, and what is restored after a daemon's death, follow at once.
  await sandbox.prepare();
  return lines;
}

export async function runSandboxCommand(
  sandbox: Sandbox,
  context: ExtensionContext,
  line: string,
): Promise<void> {
  try {
    context.ui.notify((await obey(sandbox, context, line.trim())).map(printable).join("\n"), "info");
  } catch (error) {
    if (!context.hasUI) throw error;
    context.ui.notify(explain(error), "error");
  }
}

export function completeVerb(start: string): { value: string; label: string; description: string }[] {
  const fitting = [...verbs].filter(([name]) => name !== "" && name.startsWith(start));
  return fitting.map(([name, { usage }]) => ({ value: name, label: name, description: usage }));
}
