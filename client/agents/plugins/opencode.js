// Written by sbx, which replaces and removes this file. It passes OpenCode's events to `sbxctl hook`.
import { spawn } from "node:child_process";

const hook = ["sbxctl"];
const isInside = hook.includes("--inside");

function call(event, fields) {
  return new Promise((resolve, reject) => {
    const child = spawn(hook[0], [...hook.slice(1), "--event", event]);
    const said = { stdout: "", stderr: "" };
    for (const name in said) child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
    child.on("error", (error) => reject(new Error(`[sbx] The call is blocked: ${error.message}`)));
    child.on("close", (status) => (status === 0 ? resolve(said.stdout) : reject(new Error(said.stderr))));
    child.stdin.on("error", () => {}).end(JSON.stringify(fields));
  }).then((text) => JSON.parse(text || "{}"));
}

export async function sbx({ directory }) {
  const ask = (event, { sessionID, tool }, input) =>
    call(event, { cwd: directory, conversation: sessionID ?? "", tool, input });
  const tell = (...words) => ask(...words).catch(() => ({}));
  // A sub-agent's prompt begins no turn of the user's.
  const children = new Set();
  let description;
  return {
    async "experimental.chat.system.transform"(about, { system }) {
      description ??= (await tell("start", about)).text;
      if (description) system.push(description);
    },
    async "chat.message"(about) {
      if (!children.has(about.sessionID)) await tell("turn", about);
    },
    async event({ event: { type, properties } }) {
      if (type === "session.created" && properties.info.parentID) children.add(properties.info.id);
      if (type === "session.idle" && isInside && !children.has(properties.sessionID))
        await tell("stop", properties);
    },
    async "tool.execute.before"(about, { args }) {
      if (!isInside) Object.assign(args, (await ask("before", about, args)).input);
    },
    async "tool.execute.after"(about, result) {
      const { text } = await tell("after", about, about.args);
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output += `\n${text}`;
    },
    // Inside, these variables lead OpenCode to its own data. Commands get the ones that they would have had.
    async "shell.env"(_about, { env }) {
      if (isInside) Object.assign(env, JSON.parse(process.env.SBX_AGENT_REPLACED ?? "{}"));
    },
  };
}
