// pi's grep starts ripgrep itself, whatever operations it is given. This one prints the same from inside.
import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";

import {
  type AgentToolResult,
  DEFAULT_MAX_BYTES,
  type GrepToolDetails,
  type GrepToolInput,
  createLsTool,
  formatSize,
  truncateHead,
} from "@earendil-works/pi-coding-agent";

import type { FileCommands } from "./file-commands.ts";

/** More than fit in what pi shows. */
const mostLines = 20_000;

/** What a path means differs between pi's versions, as for a leading @. So its own ls is asked. */
async function resolveAsPi(given: string, cwd: string): Promise<string> {
  let resolved = cwd;
  const exists = (path: string): boolean => {
    resolved = path;
    return true;
  };
  const operations = { exists, stat: () => ({ isDirectory: () => true }), readdir: () => [] };
  await createLsTool(cwd, { operations }).execute("", { path: given });
  return resolved;
}

/** ripgrep's globs start at its directory, so it runs in the one that is searched. */
async function placeOf(given: string, cwd: string): Promise<{ directory: string; path: string }> {
  const path = await resolveAsPi(given, cwd);
  const isDirectory = await stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );
  return isDirectory
    ? { directory: path, path: "." }
    : { directory: dirname(path), path: `./${basename(path)}` };
}

function keepMatches(output: string, limit: number): { lines: string[]; cut: boolean } {
  const lines = [];
  let matches = 0;
  for (const line of output.split("\n").filter(Boolean)) {
    const [, path, number, mark, text] = /^\.\/([^\0]*)\0(\d+)([:-])(.*?)\r?$/s.exec(line) ?? [];
    if (mark === ":" && ++matches > limit) return { lines, cut: true };
    lines.push(mark === undefined ? line : [path, mark, number, mark, " ", text].join(""));
  }
  return { lines, cut: false };
}

function present(output: string, limit: number): AgentToolResult<GrepToolDetails> {
  const { lines, cut } = keepMatches(output, limit);
  const truncation = truncateHead(lines.join("\n"), { maxLines: mostLines });
  const details: GrepToolDetails = {};
  let text = truncation.content || "No matches found";
  if (cut) {
    details.matchLimitReached = limit;
    text += `\n\n[${String(limit)} matches limit reached. Raise limit for more, or refine pattern]`;
  }
  if (truncation.truncated) {
    details.truncation = truncation;
    text += `\n\n[${formatSize(DEFAULT_MAX_BYTES)} limit reached]`;
  }
  return { content: [{ type: "text", text }], details };
}

export async function grep(
  commands: FileCommands,
  input: GrepToolInput,
  cwd: string,
): Promise<AgentToolResult<GrepToolDetails>> {
  const limit = Math.max(1, Math.floor(input.limit ?? 100));
  const context = Math.min(Math.max(0, Math.floor(input.context ?? 0)), mostLines);
  const output = await commands.walk("grep", {
    ...(await placeOf(input.path ?? ".", cwd)),
    pattern: input.pattern,
    case: input.ignoreCase ? "--ignore-case" : "--case-sensitive",
    syntax: input.literal ? "--fixed-strings" : "--no-fixed-strings",
    glob: (input.glob ?? "").replace(/^(!?)(\.\/)+/, "$1"),
    context: String(context),
    lines: String(Math.min((limit + 1) * (2 * context + 1), mostLines)),
  });
  return present(output, limit);
}
