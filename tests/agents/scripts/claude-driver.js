// Starts the real Claude Code with these arguments, and lets standard input be its model: each line is a tool
// call, {"tool", "input"}, and is answered by a line with what the model is told, {"text", "isError"}.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { startScriptedModel } from "./scripted-model.js";

const calls = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const model = await startScriptedModel([step]);

async function step(request) {
  const result = model.toolResults().at(-1);
  if (result) console.log(JSON.stringify({ ...result, conversation: JSON.stringify(request.messages) }));
  const { done, value } = await calls.next();
  model.steps.push(step);
  return done ? { text: "The work is complete." } : JSON.parse(value);
}

const claude = spawn("claude", ["--print", "Do the work.", ...process.argv.slice(2)], {
  stdio: ["ignore", "inherit", "inherit"],
  env: {
    ...process.env,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "none",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
  },
});
const [status] = await once(claude, "exit");
await model.close();
process.exit(status ?? 1);
