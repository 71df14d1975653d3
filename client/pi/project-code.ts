// pi loads extensions, unconfined, from .pi in whatever directory it runs in, and its trust in a folder
// covers all below. Under bubblewrap that name is protected only at the workspace's root.
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";

import type { Admin } from "../typescript/src/approver.ts";
import { Client, type FileRule, type Session, type SessionInfo, type Text } from "../typescript/src/index.ts";

export async function guardProjectCode(admin: Admin, session: SessionInfo, cwd: string): Promise<void> {
  if (session.workspace === cwd || session.backend !== "bubblewrap") return;
  const folder = join(cwd, CONFIG_DIR_NAME);
  // A mount can cover only what exists.
  await mkdir(folder, { recursive: true });
  await admin.deny(session.name, "write", folder.replace(/[\\*?[\]$]/g, "\\$&"));
}

function unescaped(pattern: Text): string {
  return String(pattern).replace(/\\(.)/gs, "$1");
}

function isWithin(path: string, folder: string): boolean {
  return join(path, "/").startsWith(join(folder, "/"));
}

/** Commands may have written it under an earlier profile. A workspace that holds home is never writable. */
export function isProjectFile(path: string, workspace: string): boolean {
  return isWithin(path, workspace) && !isWithin(homedir(), workspace);
}

async function isOutOfReach(parent: Session, cwd: string): Promise<boolean> {
  const folder = join(cwd, CONFIG_DIR_NAME);
  const { allowed, target } = await parent.check("write", folder);
  if (allowed) return false;
  const { workspace, rules } = await parent.policy();
  const deniesName = ({ effect, access, layer, path }: FileRule): boolean =>
    effect === "deny" && access !== "delete" && layer !== "profile" && unescaped(path) === folder;
  if (workspace === cwd || rules.some(deniesName)) return true;
  // The check has followed links, and a command can make one that leads to a guarded place.
  return target === folder && !isProjectFile(folder, String(workspace));
}

/** The model chooses a sub-agent's directory. */
export async function couldBePlanted(parent: string, cwd: string): Promise<boolean> {
  const client = new Client({ daemon: false });
  const session = client.session({ name: parent, cwd, existing: true });
  const isSafe = await isOutOfReach(session, cwd).catch(() => false);
  client.close();
  return !isSafe;
}
