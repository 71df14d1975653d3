import type { Connection, Listener } from "./connection.ts";

export interface Notification {
  method: string;
  params: unknown;
  size: number;
}

const mostWaiting = 256 << 10;

/** Holds a connection's notifications for a reader, and stops reading the socket while that lags. */
export class Inbox implements Listener {
  readonly #connection: Connection;
  readonly #waiting: Notification[] = [];
  #size = 0;
  #failure: Error | undefined;
  #wake: (() => void) | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  notified(method: string, params: unknown, size: number): void {
    this.#waiting.push({ method, params, size });
    this.#size += size;
    if (this.#size >= mostWaiting) this.#connection.setReading(false);
    this.#wake?.();
  }

  ended(error: Error): void {
    this.#failure = error;
    this.#wake?.();
  }

  /** Throws once the connection has ended, and all that came before has been read. */
  async next(): Promise<Notification> {
    for (;;) {
      const notification = this.#waiting.shift();
      this.#size -= notification?.size ?? 0;
      if (this.#size < mostWaiting) this.#connection.setReading(true);
      if (notification) return notification;
      if (this.#failure) throw this.#failure;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }
}
