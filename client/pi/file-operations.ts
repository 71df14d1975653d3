// What pi's read, write, edit, ls and find ask of a file system. Each object serves one call of a tool, with
// one command where it can: a yes for once lasts for only one.
import { basename, dirname, matchesGlob, relative } from "node:path";

import type {
  EditOperations,
  FindOperations,
  LsOperations,
  ReadOperations,
  WriteOperations,
} from "@earendil-works/pi-coding-agent";

import type { FileCommands } from "./file-commands.ts";

const largestFile = 64 << 20;

const imageSignatures: [string, RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
  ["image/bmp", /^424d.{8}00000000/],
];

/** The command that follows finds out, and its error says more. */
const leftToTheCommand = (): Promise<void> => Promise.resolve();

export function reading(commands: FileCommands): ReadOperations {
  let content: Promise<Buffer> | undefined;
  const load = async (path: string): Promise<Buffer> => {
    const bytes = await commands.perform("read", { path, bytes: String(largestFile + 1) });
    if (bytes.length > largestFile)
      throw new Error(`${path} is larger than 64 MiB; use bash, as with sed -n`);
    return bytes;
  };
  const readFile = (path: string): Promise<Buffer> => (content ??= load(path));
  const detectImageMimeType = async (path: string): Promise<string | undefined> => {
    const start = (await readFile(path)).toString("hex", 0, 12);
    return imageSignatures.find(([, signature]) => signature.test(start))?.[0];
  };
  return { access: leftToTheCommand, readFile, detectImageMimeType };
}

export function writing(commands: FileCommands): WriteOperations {
  return {
    mkdir: leftToTheCommand,
    async writeFile(path, content) {
      await commands.perform("write", { directory: dirname(path), path }, content);
    },
  };
}

export function editing(commands: FileCommands): EditOperations {
  return { ...reading(commands), ...writing(commands) };
}

export function listing(commands: FileCommands): LsOperations {
  let listed = "";
  const directories = new Set<string>();
  return {
    exists: () => true,
    stat: (path) => ({ isDirectory: () => !listed || directories.has(relative(listed, path)) }),
    async readdir(path) {
      const lines = (await commands.perform("ls", { directory: `${path}/` })).toString().split("\n");
      listed = path;
      for (const line of lines) if (line.endsWith("/")) directories.add(line.slice(0, -1));
      return lines.filter(Boolean).map((line) => line.replace(/\/$/, ""));
    },
  };
}

/**
 * As in pi's own find: a bare name matches at any depth, * matches dot files, and lower case matches any
 * case.
 */
function matcherFor(pattern: string, root: string): (path: string) => boolean {
  const ignoresCase = pattern === pattern.toLowerCase();
  const glob = pattern.replace(/^(\.\/)+/, "");
  const hideDots = (path: string): string => path.replace(/(^|\/)\./g, "$1\x01.");
  return (path) => {
    const subject = glob.startsWith("/") ? `${root}/${path}` : glob.includes("/") ? path : basename(path);
    const name = ignoresCase ? subject.toLowerCase() : subject;
    return (
      matchesGlob(name, glob) || (name !== hideDots(name) && matchesGlob(hideDots(name), hideDots(glob)))
    );
  };
}

export function finding(commands: FileCommands): FindOperations {
  return {
    exists: () => true,
    async glob(pattern, directory, { limit }) {
      const files = (await commands.walk("find", { directory })).split("\0").filter(Boolean);
      const entries = new Set(files);
      for (const file of files) {
        for (let above = dirname(file); above !== "."; above = dirname(above)) entries.add(`${above}/`);
      }
      const matches = matcherFor(pattern, directory);
      const found = [];
      for (const entry of [...entries].sort()) {
        if (found.length === limit) break;
        if (matches(entry.replace(/\/$/, ""))) found.push(`${directory}/${entry}`);
      }
      return found;
    },
  };
}
