// agent-driver.js AGENT inside|outside: gives the real agent one prompt; standard input is its model.
// Each line is {"command"} or {"path", "text"}. Before each, a line has what the model has been told since.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { agents, install } from "./real-agents.js";
import { startScriptedModel } from "./scripted-model.js";

const [name, way] = process.argv.slice(2);
const agent = agents[name];
const calls = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const model = await startScriptedModel([step]);
let known = 0;

async function step(request) {
  const messages = request.messages ?? request.contents ?? request.input;
  const news = messages.slice(known).filter((one) => one.role !== "assistant" && one.role !== "model");
  const results = news.filter((one) => one.type !== "custom_tool_call");
  console.log(JSON.stringify(known === 0 ? request : results));
  known = messages.length;
  const { done, value } = await calls.next();
  model.steps.push(step);
  if (done) return { text: "The work is complete." };
  const { command, path, text } = JSON.parse(value);
  return command === undefined ? agent.write(path, text) : agent.shell(command);
}

const { words, env } = install(name, way, model);
const child = spawn(words[0], [...words.slice(1), ...agent.once, "Work."], { stdio: ["ignore", 2, 2], env });
const [status] = await once(child, "exit");
await model.close();
process.exit(status ?? 1);
