// Options come from JavaScript and from models too, so their types are checked again when the program runs.
// Ranges and the meaning of a value are the daemon's to judge.
import { printable } from "./bytes.ts";
import { SbxError } from "./errors.ts";

export interface Check {
  wanted: string;
  fits(value: unknown): boolean;
}

/** One check for each option, which the compiler holds to the type. */
export type Checks<Options> = Record<keyof Options, Check>;

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

// Half a surrogate pair has no bytes, and would name another file here than in the caller's own calls.
export const text: Check = {
  wanted: "a well-formed string",
  fits: (value) => typeof value === "string" && !/\p{Surrogate}/u.test(value),
};
export const bytes: Check = {
  wanted: "a well-formed string or a Uint8Array",
  fits: (value) => text.fits(value) || value instanceof Uint8Array,
};
export const flag: Check = { wanted: "true or false", fits: (value) => typeof value === "boolean" };
export const number: Check = { wanted: "a finite number", fits: Number.isFinite };
export const count: Check = {
  wanted: "a whole number, 0 or more",
  fits: (value) => Number.isSafeInteger(value) && (value as number) >= 0,
};
export const callback: Check = { wanted: "a function", fits: (value) => typeof value === "function" };
export const object: Check = { wanted: "an object", fits: isPlainObject };
export const abortSignal: Check = { wanted: "an AbortSignal", fits: (value) => value instanceof AbortSignal };
export const words: Check = {
  wanted: "an array of strings or Uint8Arrays",
  fits: (value) => Array.isArray(value) && Array.from(value).every((word) => bytes.fits(word)),
};
export const environment: Check = {
  wanted: "an object of strings or Uint8Arrays, with no = in a name",
  fits: (value) =>
    isPlainObject(value) &&
    Object.entries(value).every(
      ([name, entry = ""]) => text.fits(name) && /^[^=]+$/.test(name) && bytes.fits(entry),
    ),
};

export function invalid(message: string): SbxError {
  return new SbxError("invalid-params", message);
}

export function checkValue(name: string, value: unknown, check: Check): void {
  if (!check.fits(value)) throw invalid(`"${name}" must be ${check.wanted}`);
}

/** `undefined` counts as left out. */
export function checkOptions(call: string, options: unknown, checks: Record<string, Check>): void {
  if (!isPlainObject(options)) throw invalid(`${call} takes an object of options`);
  for (const [name, value] of Object.entries(options)) {
    const check = Object.hasOwn(checks, name) ? checks[name] : undefined;
    if (!check) {
      throw invalid(`${call} has no option "${printable(name)}"; it takes ${Object.keys(checks).join(", ")}`);
    }
    if (value !== undefined) checkValue(name, value, check);
  }
}
