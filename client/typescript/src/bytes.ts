import { isUtf8 } from "node:buffer";

/** What you may give as a path, an argument or input. */
export type Bytes = string | Uint8Array;
/** A path or a command from the daemon: a string if it is UTF-8, else its bytes. */
export type Text = string | Buffer;

export function toBuffer(bytes: Bytes): Buffer {
  if (typeof bytes === "string") return Buffer.from(bytes);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function toText(bytes: Buffer): Text {
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

/** Puts all the bytes in a value into the wire's form. */
export function encode(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return { base64: toBuffer(value).toString("base64") };
  if (Array.isArray(value)) return value.map(encode);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, encode(field)]));
}

/** The reverse, in place. */
export function decode(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const fields = value as Record<string, unknown>;
  if (typeof fields.base64 === "string") return toText(Buffer.from(fields.base64, "base64"));
  for (const key of Object.keys(fields)) fields[key] = decode(fields[key]);
  return fields;
}

function escapeBytes(bytes: Buffer): string {
  return bytes.toString("hex").replace(/../g, "\\x$&");
}

/** One line that stays text in any terminal: controls, invisible characters and stray bytes become \xNN. */
export function printable(text: Bytes): string {
  const bytes = toBuffer(text);
  const invisible = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
  if (isUtf8(bytes)) return bytes.toString().replace(invisible, (found) => escapeBytes(Buffer.from(found)));
  return bytes.toString("latin1").replace(/[^ -~]/g, (found) => escapeBytes(Buffer.from(found, "latin1")));
}
