// Written by sbx, which replaces and removes this file. It passes pi's events to `sbxctl hook`.
import { execFile } from "node:child_process";

const hook = ["sbxctl"];

function tell(event) {
  return new Promise((resolve) => {
    execFile(hook[0], [...hook.slice(1), "--event", event], (error, said) => {
      resolve(error || !said ? undefined : JSON.parse(said).text);
    }).stdin.on("error", () => {}).end("{}");
  });
}

export default function sbx(pi) {
  pi.on("before_agent_start", async ({ systemPromptOptions }) => {
    await tell("turn");
    systemPromptOptions.sections.sandbox = (await tell("start")) ?? "";
  });
  pi.on("tool_result", async ({ content, isError }) => {
    const text = await tell(isError ? "failed" : "after");
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  });
  pi.on("agent_end", async () => {
    await tell("stop");
  });
}
