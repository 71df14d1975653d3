// Starts the real Codex against a scripted model on loopback, which speaks OpenAI's Responses API. The model
// sends the first argument to sbx's tool for commands; the others are Codex's. Prints what the model was
// offered and told.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [command, ...words] = process.argv.slice(2);
const report = { tools: "", output: "" };

function call(offered) {
  // Codex's own models get one tool, which runs JavaScript that calls the others.
  if (offered.some((tool) => tool.name === "exec")) {
    const input =
      `text(Object.keys(tools)); text(await tools.mcp__sbx__run(${JSON.stringify({ command })}));`;
    return { type: "custom_tool_call", call_id: "call_1", name: "exec", input };
  }
  const input = JSON.stringify({ command });
  return { type: "function_call", call_id: "call_1", namespace: "mcp__sbx", name: "run", arguments: input };
}

function reply({ tools = [], input }) {
  const offered = [...tools, ...input.flatMap((item) => item.tools ?? [])]
    .flatMap((tool) => tool.tools ?? tool);
  const result = input.find((item) => item.type?.endsWith("_call_output"));
  if (!result) return call(offered);
  report.tools = offered.map((tool) => tool.name).join(" ");
  report.output = JSON.stringify(result.output);
  return { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
}

const server = createServer(async (request, response) => {
  if (request.url !== "/responses") return response.writeHead(404).end();
  const events = [
    { type: "response.created", response: { id: "response_1" } },
    { type: "response.output_item.done", item: reply(await json(request)) },
    { type: "response.completed", response: { id: "response_1" } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
});
await once(server.listen(0, "127.0.0.1"), "listening");

const settings = [
  'model_provider="scripted"',
  `model_providers.scripted={name="scripted",base_url="http://127.0.0.1:${server.address().port}"}`,
  "check_for_update_on_startup=false",
  "analytics.enabled=false",
  "features.plugins=false",
  "features.apps=false",
];
const options = ["--skip-git-repo-check", ...settings.flatMap((setting) => ["-c", setting]), ...words];
const codex = spawn("codex", ["exec", ...options, "Do the work."], {
  stdio: ["ignore", "ignore", "inherit"],
});
const [status] = await once(codex, "exit");
console.log(JSON.stringify(report));
process.exit(status ?? 1);
