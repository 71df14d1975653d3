import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { type Socket, createConnection } from "node:net";
import { basename, dirname } from "node:path";

import { decode, encode } from "./bytes.ts";
import { type ErrorCode, SbxError, asError, hasCode } from "./errors.ts";
import { socketIdentity, unreachable } from "./places.ts";

/** Those behind this package's calls and types. A daemon that lacks one says how to replace it. */
const capabilities = [
  "run", "input", "sessions", "check", "approvals", "grants", "child-sessions", "network", "commands",
  "output-shaping", "describe", "terminals", "jobs", "actions", "undo", "backends", "limits", "overview",
];
const longestRequest = 16 << 20;

interface Message {
  id?: number | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: { name?: ErrorCode } };
}

export interface Listener {
  notified(method: string, params: unknown, size: number): void;
  ended(error: Error): void;
}

/** The daemon had gone before the request was written, so making it again cannot do anything twice. */
export class NotSent extends SbxError {}

const gone = "the daemon has gone; the next call starts a new one";

/** Node would cut a path that is too long, and so reach another socket than the one that was checked. */
function connectTo(path: string): Socket {
  const longestAddress = 103;
  if (Buffer.byteLength(path) <= longestAddress) return createConnection(path);
  if (process.platform !== "linux") throw unreachable(path, "it is too long; set a shorter SBX_RUNTIME_DIR");
  const directory = openSync(dirname(path), "r");
  return createConnection(`/proc/self/fd/${directory}/${basename(path)}`).once("close", () => {
    closeSync(directory);
  });
}

/** JSON-RPC over one socket. */
export class Connection {
  listener: Listener | undefined;
  readonly #identity: string | undefined;
  readonly #socket: Socket;
  readonly #calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  #nextId = 1;
  #partialLine = "";
  #keepsNodeAlive = true;
  #failure: Error | undefined;

  private constructor(path: string) {
    this.#identity = socketIdentity(path);
    const socket = (this.#socket = connectTo(path));
    socket.setEncoding("utf8");
    socket.on("data", (text: string) => { this.#take(text); });
    socket.on("error", (cause) => { this.close(new SbxError("disconnected", gone, { cause })); });
    socket.on("end", () => { this.close(new SbxError("disconnected", gone)); });
  }

  /** Nothing, if no daemon answers there. One that is dying still accepts, so only a reply counts. */
  static async open(path: string, signal?: AbortSignal): Promise<Connection | undefined> {
    const connection = new Connection(path);
    try {
      await once(connection.#socket, "connect", signal && { signal });
      await connection.call("hello", { protocol: 1, capabilities, client: "sbx-client" }, signal);
      return connection;
    } catch (error) {
      connection.close(asError(error));
      signal?.throwIfAborted();
      if (hasCode(error, "ENOENT", "ECONNREFUSED", "ECONNRESET", "EAGAIN", "disconnected")) return undefined;
      throw error instanceof SbxError ? error : unreachable(path, error);
    }
  }

  get isOpen(): boolean {
    return !this.#failure;
  }

  /** Whether it leads to the daemon that now serves this path. Closes it if not. */
  async leadsTo(path: string, signal?: AbortSignal): Promise<boolean> {
    // Another may live on for its runs, where no denial of the user's reaches it.
    if (socketIdentity(path) !== this.#identity) this.close(new SbxError("disconnected", gone));
    // One that is ending takes what is written and never reads it.
    await this.call("hello", { protocol: 1 }, signal).catch((error: unknown) => {
      this.close(asError(error));
    });
    return this.isOpen;
  }

  /** The protocol takes a call back only by ending its connection, so that is what the signal does. */
  async call<Result>(method: string, params: object, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    const abort = (): void => { this.close(asError(signal?.reason)); };
    signal?.addEventListener("abort", abort);
    try {
      return (await this.#send(method, params)) as Result;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** A call that awaits its reply always does. */
  keepNodeAlive(keep: boolean): void {
    this.#keepsNodeAlive = keep;
    if (keep || this.#calls.size > 0) this.#socket.ref();
    else this.#socket.unref();
  }

  /** While we do not read, the daemon makes this connection's command block on its output. */
  setReading(reading: boolean): void {
    if (reading) this.#socket.resume();
    else this.#socket.pause();
  }

  /** Fails all that waits with this error. The daemon cancels the connection's runs and questions. */
  close(error: Error): void {
    if (this.#failure) return;
    this.#failure = error;
    this.#socket.destroy();
    for (const call of this.#calls.values()) call.reject(error);
    this.#calls.clear();
    this.listener?.ended(error);
  }

  #send(method: string, params: object): Promise<unknown> {
    if (this.#failure) throw this.#failure;
    const id = this.#nextId++;
    const line = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", id, method, params: encode(params) })}\n`);
    if (line.length > longestRequest) throw new SbxError("limit-exceeded", "the request is over 16 MiB");
    return new Promise((resolve, reject) => {
      this.#calls.set(id, { resolve, reject });
      this.#socket.ref();
      this.#socket.write(line, (cause) => {
        if (hasCode(cause, "EPIPE")) reject(new NotSent("disconnected", gone, { cause }));
      });
    });
  }

  #take(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#partialLine + (lines[0] ?? "");
    this.#partialLine = lines.pop() ?? "";
    try {
      for (const line of lines) if (this.isOpen) this.#dispatch(line);
    } catch (cause) {
      this.close(new SbxError("parse-error", "the daemon sent what is not its protocol", { cause }));
    }
  }

  #dispatch(line: string): void {
    const { id, method, params, result, error } = decode(JSON.parse(line)) as Message;
    if (method !== undefined) {
      this.listener?.notified(method, params, line.length);
      return;
    }
    const failure = error && new SbxError(error.data?.name ?? "internal-error", error.message);
    const call = this.#calls.get(id ?? 0);
    this.#calls.delete(id ?? 0);
    this.keepNodeAlive(this.#keepsNodeAlive);
    if (!failure) call?.resolve(result);
    else if (call) call.reject(failure);
    else this.close(failure);
  }
}
