import { printable } from "../typescript/src/index.ts";

/** Marks lines as sbx's own, which is how the description tells the model to know them. */
export function marked(text: string): string {
  const lines = text.trimEnd().split("\n");
  return lines.map((line) => printable(line.startsWith("[sbx]") ? line : `[sbx] ${line}`)).join("\n");
}

export function explain(error: unknown): string {
  return marked(error instanceof Error ? error.message : String(error));
}
