import { type Bytes, toBuffer } from "./bytes.ts";
import * as is from "./checks.ts";
import { type TerminalSize, signalNumber, sizeChecks } from "./command.ts";

export type Call = <Result>(method: string, params: object, signal?: AbortSignal) => Promise<Result>;

/** Well below what the daemon lets wait unanswered. */
const inputChunk = 256 << 10;

/** What a run and a job have in common. */
export abstract class Controls {
  readonly id: string;
  readonly #call: Call;
  #lastInput: Promise<unknown> = Promise.resolve();

  protected constructor(id: string, call: Call) {
    this.id = id;
    this.#call = call;
  }

  /** Resolves once the bytes are in the command's pipe. Writes keep their order, awaited or not. */
  async write(data: Bytes): Promise<void> {
    is.checkValue("data", data, is.bytes);
    const bytes = toBuffer(data);
    await this.#inTurn(async () => {
      for (let at = 0; at < bytes.length; at += inputChunk) {
        await this.#call("run.input", { run: this.id, data: bytes.subarray(at, at + inputChunk) });
      }
    });
  }

  /** Closes the input, after what has been written. */
  async end(...nothing: never[]): Promise<void> {
    if (nothing.length) throw is.invalid("end takes no data; call write first");
    await this.#inTurn(() => this.#call("run.input", { run: this.id, end: true }));
  }

  /** Signals the first process's group. */
  async kill(signal: NodeJS.Signals | number = "SIGTERM"): Promise<void> {
    await this.#call("run.signal", { run: this.id, signal: signalNumber(signal) });
  }

  async resize(size: TerminalSize): Promise<void> {
    is.checkOptions("resize", size, sizeChecks);
    await this.#call("run.resize", { run: this.id, ...size });
  }

  /** Ends the whole tree, and resolves once it is gone. */
  abstract cancel(): Promise<void>;

  #inTurn(send: () => Promise<unknown>): Promise<unknown> {
    const sent = this.#lastInput.then(send);
    this.#lastInput = sent.catch(() => undefined);
    return sent;
  }
}
