import { lstatSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

import { SbxError, asError } from "./errors.ts";

export type Variables = Readonly<Record<string, string | undefined>>;
export type SocketName = "broker" | "admin";

function ownUser(): number {
  if (!process.geteuid) throw new SbxError("daemon-unavailable", "sbx runs only on Linux and macOS");
  return process.geteuid();
}

function isOwnDirectory(path: string): boolean {
  try {
    const status = statSync(path);
    return status.isDirectory() && status.uid === ownUser();
  } catch {
    return false;
  }
}

function unsafe(message: string): SbxError {
  return new SbxError("unsafe-runtime-directory", message);
}

/** Follows platform/posix/places.cpp, so that every client finds the same daemon. */
export function runtimeDirectory(variables: Variables): string {
  const { SBX_RUNTIME_DIR: chosen, XDG_RUNTIME_DIR: usual = "" } = variables;
  if (chosen && !isAbsolute(chosen)) throw unsafe("SBX_RUNTIME_DIR must be an absolute path");
  if (chosen) return resolve(chosen);
  if (isAbsolute(usual) && isOwnDirectory(usual)) return join(usual, "sbx");
  if (process.platform === "darwin") return join(userInfo().homedir, ".local/state/sbx-sockets");
  return `/tmp/sbx-${String(ownUser())}`;
}

export function socketPath(directory: string, name: SocketName): string {
  return join(directory, `${name}.sock`);
}

export function unreachable(path: string, cause: unknown): SbxError {
  const message = `cannot reach ${path} (a command inside the sandbox never can): ${asError(cause).message}`;
  return new SbxError("daemon-unavailable", message, { cause });
}

function ownEntry(path: string): ReturnType<typeof lstatSync> {
  let status;
  try {
    status = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw unreachable(path, error);
  }
  if (status && status.uid !== ownUser()) {
    throw unsafe(`${path} belongs to another user; remove it, or choose another place`);
  }
  return status;
}

/**
 * The socket's path, if it is there. Node cannot ask who listens, but only we and root can have put a socket
 * of ours into a directory that is ours and closed to others.
 */
export function checkedSocket(directory: string, name: SocketName): string | undefined {
  const folder = ownEntry(directory);
  if (!folder) return undefined;
  if (!folder.isDirectory()) throw unsafe(`${directory} must be a directory and no link; remove it`);
  if ((Number(folder.mode) & 0o077) !== 0) {
    throw unsafe(`${directory} is open to other users; close it with chmod 700`);
  }
  const path = socketPath(directory, name);
  const socket = ownEntry(path);
  if (socket && !socket.isSocket()) throw unsafe(`${path} must be a socket and no link; remove it`);
  return socket && path;
}

/** Differs for each socket that has had this path, while the earlier one is open. */
export function socketIdentity(path: string): string | undefined {
  try {
    const { dev, ino } = lstatSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}
