// What the scripts of this folder share. They test the sources, or with $PACKED the installed package.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const source = (name) => new URL(`../../../../client/typescript/src/${name}.ts`, import.meta.url).href;
export const entry = process.env.PACKED ? import.meta.resolve("sbx-client") : source("index");
export const approverEntry = process.env.PACKED ? "sbx-client/approver" : source("approver");
export const { Client, SbxError, printable } = await import(entry);
export const { Admin } = await import(approverEntry);
export const outside = process.env.OUTSIDE;

export function fails(call, code, message = /./) {
  return assert.rejects(async () => (typeof call === "function" ? call() : call), (error) => {
    assert.ok(error instanceof SbxError, error);
    assert.equal(error.code, code, error);
    assert.match(error.message, message);
    return true;
  });
}

export async function until(holds) {
  while (!(await holds())) await sleep(10);
}

/** A promise, with `give` to resolve it. */
export function later() {
  let give;
  const promise = new Promise((resolve) => (give = resolve));
  return Object.assign(promise, { give });
}

/** Blocks Node until the daemon's sockets are closed, so that no client can have noticed yet. */
export function killDaemon() {
  const { pid } = JSON.parse(spawnSync("sbxctl", ["status", "--json"]).stdout);
  process.kill(pid, "SIGKILL");
  for (;;) {
    try {
      if (/^State:\tZ[^]*^Threads:\t1$/m.test(readFileSync(`/proc/${pid}/status`, "utf8"))) return;
    } catch {
      return;
    }
  }
}
