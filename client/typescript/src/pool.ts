import { isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import * as is from "./checks.ts";
import { Connection, type Listener, NotSent } from "./connection.ts";
import { findDaemon, startDaemon } from "./daemon.ts";
import { SbxError, asError, hasCode } from "./errors.ts";
import { type SocketName, type Variables, checkedSocket, runtimeDirectory, socketPath } from "./places.ts";

export interface ClientOptions {
  /** The absolute path of sbxd, or false never to start one. By default it is looked for on PATH. */
  daemon?: string | false | undefined;
  /** Finds the daemon, and is given to it and to sessions. By default `process.env`, at each call. */
  env?: Variables | undefined;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
}

export const callChecks: is.Checks<CallOptions> = { signal: is.abortSignal };

const clientChecks: is.Checks<ClientOptions> = {
  daemon: {
    wanted: "the absolute path of sbxd, or false",
    fits: (value) => value === false || (typeof value === "string" && isAbsolute(value)),
  },
  env: {
    wanted: "an object of strings",
    fits: (value) =>
      is.environment.fits(value) &&
      !Object.values(value as object).some((entry) => entry instanceof Uint8Array),
  },
};

export interface Steps {
  /** A call that must succeed first. It shares the connection, so both reach the same daemon. */
  precondition?: { method: string; params: object } | undefined;
  /** Gets the call's notifications. */
  listen?: (connection: Connection) => Listener;
}

const mostIdle = 4;
const startMilliseconds = 15_000;

/**
 * Each call and each run has a connection to itself, which is kept for the next. So a slow reader holds up
 * only its own command, and one call can be taken back without the others.
 */
export class Pool {
  readonly #socket: SocketName;
  readonly #options: ClientOptions;
  readonly #busy = new Set<Connection>();
  readonly #idle: Connection[] = [];
  #starting: Promise<void> | undefined;
  #closed: SbxError | undefined;

  constructor(socket: SocketName, options: ClientOptions) {
    is.checkOptions("a client", options, clientChecks);
    this.#socket = socket;
    this.#options = { ...options };
  }

  get variables(): Variables {
    return this.#options.env ?? process.env;
  }

  async call<Result>(method: string, params: object, signal?: AbortSignal, steps?: Steps): Promise<Result> {
    const [connection, result] = await this.begin<Result>(method, params, signal, steps);
    this.release(connection);
    return result;
  }

  /** Makes a call whose notifications go to the listener. The caller releases the connection. */
  async begin<Result>(
    method: string, params: object, signal?: AbortSignal, { precondition, listen }: Steps = {},
  ): Promise<[Connection, Result]> {
    for (let retries = mostIdle + 1; ; retries--) {
      const connection = await this.#acquire(signal);
      connection.listener = listen?.(connection);
      try {
        if (precondition) await connection.call(precondition.method, precondition.params, signal);
        return [connection, await connection.call<Result>(method, params, signal)];
      } catch (error) {
        const didNothing = error instanceof NotSent || hasCode(error, "shutting-down");
        if (didNothing) connection.close(asError(error));
        this.release(connection);
        if (!didNothing || retries === 0) throw error;
      }
    }
  }

  /** Whether its daemon is the one that a new connection would reach. Closes it if not. */
  isCurrent(connection: Connection, signal?: AbortSignal): Promise<boolean> {
    return connection.leadsTo(socketPath(runtimeDirectory(this.variables), this.#socket), signal);
  }

  release(connection: Connection): void {
    connection.listener = undefined;
    connection.keepNodeAlive(false);
    connection.setReading(true);
    this.#busy.delete(connection);
    if (connection.isOpen && this.#idle.length < mostIdle) this.#idle.push(connection);
    else connection.close(new SbxError("closed", "the run has ended"));
  }

  close(): void {
    this.#closed = new SbxError("closed", "this client has been closed; make a new one");
    for (const connection of [...this.#idle, ...this.#busy]) connection.close(this.#closed);
  }

  async #acquire(signal?: AbortSignal): Promise<Connection> {
    const connection = (await this.#reuse(signal)) ?? (await this.#connect(signal));
    if (this.#closed) connection.close(this.#closed);
    connection.keepNodeAlive(true);
    this.#busy.add(connection);
    return connection;
  }

  /** A call that is lost with its daemon must not be made again, so its daemon must just have replied. */
  async #reuse(signal?: AbortSignal): Promise<Connection | undefined> {
    for (;;) {
      signal?.throwIfAborted();
      const connection = this.#idle.pop();
      if (!connection) return undefined;
      this.#busy.add(connection);
      if (await this.isCurrent(connection, signal)) return connection;
      this.#busy.delete(connection);
    }
  }

  async #connect(signal?: AbortSignal): Promise<Connection> {
    const directory = runtimeDirectory(this.variables);
    const deadline = performance.now() + startMilliseconds;
    // The lock's holder may be a daemon that is starting, or one that is ending and must be replaced.
    for (let pause = 0; performance.now() < deadline; pause = Math.min(pause + 10, 200)) {
      if (this.#closed) throw this.#closed;
      signal?.throwIfAborted();
      const path = checkedSocket(directory, this.#socket);
      const connection = path === undefined ? undefined : await Connection.open(path, signal);
      if (connection) return connection;
      await sleep(pause);
      await (this.#starting ??= this.#start(directory).finally(() => (this.#starting = undefined)));
    }
    throw new SbxError(
      "daemon-unavailable",
      `a daemon holds the lock in ${directory} but does not listen; end it with: pkill -x sbxd`,
    );
  }

  async #start(directory: string): Promise<void> {
    const { daemon } = this.#options;
    if (daemon === false) {
      throw new SbxError("daemon-unavailable", `no daemon listens in ${directory}; start one: sbxd --detach`);
    }
    await startDaemon(daemon ?? findDaemon(this.variables), this.variables);
  }
}
