// Where commands and file tools find their programs.
import { delimiter, isAbsolute, join } from "node:path";

import { getAgentDir } from "@earendil-works/pi-coding-agent";

import type { Session, SessionInfo } from "../typescript/src/index.ts";
import { isProjectFile } from "./project-code.ts";

/** As pi has it for commands: the programs that it has downloaded come first. */
export function searchPath(): string {
  return [join(getAgentDir(), "bin"), process.env.PATH ?? "/usr/bin:/bin"].join(delimiter);
}

async function realIfUnwritable(session: Session, info: SessionInfo, folder: string): Promise<string[]> {
  const decision = await session.check("write", folder).catch(() => undefined);
  if (decision?.allowed !== false) return [];
  const { target } = decision;
  if (typeof target !== "string" || target.includes(delimiter)) return [];
  return isProjectFile(target, String(info.workspace)) ? [] : [target];
}

let latest: { key: string; path: string } | undefined;

/**
 * The file tools run in every command mode, so a `cat` that the model had written would be a command that no
 * rule sees. The entries are real paths, since a link may be changed later.
 */
export async function unwritableSearchPath(session: Session, info: SessionInfo): Promise<string> {
  const whole = [searchPath(), "/usr/bin", "/bin"].join(delimiter);
  const key = `${info.policy} ${whole}`;
  if (latest?.key === key) return latest.path;
  const kept = [];
  for (const folder of new Set(whole.split(delimiter).filter((entry) => isAbsolute(entry))))
    kept.push(...(await realIfUnwritable(session, info, folder)));
  // An empty PATH would mean the current directory.
  latest = { key, path: [...new Set(kept)].join(delimiter) || "/usr/bin" };
  return latest.path;
}
