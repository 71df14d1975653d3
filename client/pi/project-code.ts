// pi loads extensions, unconfined, from .pi in whatever directory it runs in, and its trust in a folder
// covers all below. The profiles guard that name only at the workspace's root.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";

import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";

import type { Admin } from "../typescript/src/approver.ts";
import { Client, type SessionInfo } from "../typescript/src/index.ts";

export async function guardProjectCode(admin: Admin, session: SessionInfo, cwd: string): Promise<void> {
  if (session.workspace === cwd) return;
  const folder = join(cwd, CONFIG_DIR_NAME);
  // A mount can cover only what exists.
  if (session.backend === "bubblewrap") await mkdir(folder, { recursive: true });
  await admin.deny(session.name, "write", folder.replace(/[\\*?[\]$]/g, "\\$&"));
}

/** The model chooses a sub-agent's directory. */
export async function couldBePlanted(parent: string, cwd: string): Promise<boolean> {
  const client = new Client({ daemon: false });
  const decision = client.session({ name: parent, cwd }).check("write", join(cwd, CONFIG_DIR_NAME));
  const writable = await decision.then(
    ({ allowed }) => allowed,
    () => true,
  );
  client.close();
  return writable;
}
