// whole-agent.js claude|pi COMMAND: has the real agent run one command, and prints what its model was told.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";

import { startScriptedModel } from "./scripted-model.js";

const [agent, command] = process.argv.slice(2);
const model = await startScriptedModel([
  { tool: agent === "claude" ? "Bash" : "bash", input: { command } },
  { text: "done" },
]);
if (agent === "pi") {
  const providers = { anthropic: { baseUrl: model.url } };
  writeFileSync(`${process.env.PI_CODING_AGENT_DIR}/models.json`, JSON.stringify({ providers }));
}
const options =
  agent === "claude" ? ["--dangerously-skip-permissions"] : ["--provider", "anthropic", "--model", "sonnet"];
const env = { ...process.env, ANTHROPIC_BASE_URL: model.url };
await once(spawn(agent, [...options, "-p", "go"], { env, stdio: ["ignore", "inherit", "inherit"] }), "exit");
console.log(JSON.stringify(model.toolResults()));
await model.close();
