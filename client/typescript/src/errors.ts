/** The protocol's stable names, and those that only this client raises. */
export type ErrorCode =
  | "parse-error" | "invalid-request" | "unknown-method" | "invalid-params" | "internal-error"
  | "hello-required" | "unsupported-protocol" | "unsupported-capability" | "forbidden" | "limit-exceeded"
  | "invalid-policy" | "unknown-session" | "unknown-run" | "stale-run" | "unknown-action"
  | "session-conflict" | "backend-unavailable" | "shutting-down" | "busy" | "unknown-question"
  | "question-closed" | "stale-policy" | "invalid-choice" | "unknown-grant" | "not-grantable"
  | "ledger-unavailable"
  | "disconnected" | "daemon-unavailable" | "unsafe-runtime-directory" | "closed";

/** Go by `code`; the message is for people and models. */
export class SbxError extends Error {
  override readonly name = "SbxError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Whether it is one of our errors, or of the system's, with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
