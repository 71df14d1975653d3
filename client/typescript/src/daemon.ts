// Finds and starts sbxd. It runs unconfined, so it must not come from where a command could have put one.
import { spawn } from "node:child_process";
import { accessSync, constants, existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";

import { printable } from "./bytes.ts";
import { SbxError } from "./errors.ts";
import type { Variables } from "./places.ts";

/** The directories of this process's sessions, whichever client made them. */
export const workplaces = new Set<string>();

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

function holds(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

/** The directory and every work tree around it. One that holds the home directory is never writable. */
function workspacesAround(directory: string, home: string): string[] {
  const found = [];
  const start = realPath(directory);
  for (let folder = start; !holds(folder, home); folder = dirname(folder)) {
    if (folder === start || existsSync(join(folder, ".git"))) found.push(folder);
  }
  return found;
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Every place that is passed on the way to a file: whoever can change one link chooses the file. */
function placesOnTheWay(path: string): string[] {
  const passed = [];
  const names = path.split("/");
  let here = "/";
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const next = join(here, name);
    passed.push(next);
    const target = passed.length < 4096 ? linkTarget(next) : undefined;
    if (target === undefined) here = next;
    else names.unshift(...target.split("/"));
    if (target?.startsWith("/")) here = "/";
  }
  return passed;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findDaemon(variables: Variables): string {
  const home = realPath(variables.HOME?.startsWith("/") ? variables.HOME : homedir());
  const workspaces = [process.cwd(), ...workplaces].flatMap((directory) => workspacesAround(directory, home));
  const isExposed = (place: string): boolean =>
    place.endsWith("/node_modules") || workspaces.some((workspace) => holds(workspace, place));
  const programs = (variables.PATH ?? "").split(":").map((entry) => `${entry || "."}/sbxd`).filter(isProgram);
  const found = programs.find((path) => isAbsolute(path) && !placesOnTheWay(path).some(isExposed));
  if (found !== undefined) return found;
  const passedOver = programs.length
    ? ` (a command could have planted ${programs.map(printable).join(" and ")})`
    : "";
  throw new SbxError(
    "daemon-unavailable",
    `no sbxd to start is on PATH${passedOver}; install sbx, or give its path as the option "daemon"`,
  );
}

/** Returns once a daemon listens, or another process is found to hold the lock. */
export function startDaemon(program: string, env: Variables): Promise<void> {
  const lockIsTaken = 1;
  return new Promise((resolve, reject) => {
    const fail = (why: string): void => {
      reject(new SbxError("daemon-unavailable", `cannot start ${program}: ${why}; see: sbxctl doctor`));
    };
    const child = spawn(program, ["--detach"], { env, cwd: "/", stdio: ["ignore", "ignore", "pipe"] });
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (more: string) => (said = (said + more).slice(0, 4096)));
    child.on("error", (error) => { fail(error.message); });
    child.on("close", (status, signal) => {
      if (status !== null && status >= 0 && status <= lockIsTaken) resolve();
      else fail(said.trim() || `it ended with ${String(signal ?? status)}`);
    });
  });
}
