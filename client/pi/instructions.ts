// pi reads AGENTS.md outside the sandbox and follows links, so a command could have a denied file sent to the
// model. The model gets what a command would read there instead.
import { sep } from "node:path";

import { getAgentDir } from "@earendil-works/pi-coding-agent";

import { FileCommands } from "./file-commands.ts";
import { reading } from "./file-operations.ts";
import type { Sandbox } from "./sandbox.ts";

interface ContextFile {
  path: string;
  content: string;
}

/** By the path and by what pi has read, so that the prompt stays the same until pi reads again. */
const known = new Map<string, string>();

async function readInside(sandbox: Sandbox, { path, content }: ContextFile): Promise<ContextFile[]> {
  if (path.startsWith(getAgentDir() + sep)) return [{ path, content }];
  const key = `${path}\0${content}`;
  try {
    // A read that is sure to fail would only be a question to the user.
    if (!(await sandbox.use((session) => session.check("read", path))).allowed) return [];
    const read = reading(new FileCommands(sandbox, undefined));
    const text = known.get(key) ?? (await read.readFile(path)).toString();
    known.set(key, text);
    return [{ path, content: text }];
  } catch {
    return [];
  }
}

export async function confinedInstructions(sandbox: Sandbox, files: ContextFile[]): Promise<ContextFile[]> {
  return (await Promise.all(files.map((file) => readInside(sandbox, file)))).flat();
}
