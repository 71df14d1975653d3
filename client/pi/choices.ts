// What the user has chosen for a session. The daemon forgets it when it dies, which would widen the sandbox.
import type { Grant } from "../typescript/src/approver.ts";
import type { Text } from "../typescript/src/index.ts";
import { declaredFileCommands } from "./file-commands.ts";

export interface Choices {
  /** The temporary directory, which is new each time that the session opens. */
  opening: string;
  policy: string;
  workspace: Text;
  profile: string;
  denials: Grant[];
  /** The ids of the denials that are also in the policy with which it opened. */
  fixed: string[];
}

// A reload replaces this module, and keeps the session.
const lasting = globalThis as { sbxPiChoices?: Map<string, Choices> };
export const choicesOf = (lasting.sbxPiChoices ??= new Map<string, Choices>());

export function secondsLeft({ expires }: Grant): number | undefined {
  if (expires === undefined) return undefined;
  return Math.max(0, Math.ceil((Date.parse(expires) - Date.now()) / 1000));
}

/** A policy has no key that denies a socket or a service, and no way to write {a,b} in a path. */
export function fitsInPolicy({ operation, target }: Grant): boolean {
  if (typeof target !== "string") return false;
  if (operation === "host" || operation === "command") return true;
  return ["read", "write", "delete"].includes(operation) && !/\{[^}]*,[^}]*\}/.test(target);
}

export function openingPolicy(denials: Grant[]): string {
  const fitting = denials.filter(fitsInPolicy);
  const targets = (operation: string): string[] =>
    fitting.filter((denial) => denial.operation === operation).map(({ target }) => String(target));
  // A grant's target is a pattern already, but one without variables.
  const paths = (operation: string): string[] =>
    targets(operation).map((path) => path.replace(/\\.|\$/gs, (found) => (found === "$" ? "\\$" : found)));
  return JSON.stringify({
    version: 1,
    filesystem: { denyRead: paths("read"), denyWrite: paths("write"), denyDelete: paths("delete") },
    network: { deniedDomains: targets("host") },
    commands: { deny: targets("command"), declared: declaredFileCommands },
  });
}
