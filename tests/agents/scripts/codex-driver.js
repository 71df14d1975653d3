// Starts the real Codex against a scripted model on loopback, which speaks OpenAI's Responses API. The model
// sends the argument, if there is one, to sbx's tool for commands. Prints the tools offered and the outputs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [command, ...words] = process.argv.slice(2);
const report = { tools: [], outputs: [] };

function reply(body) {
  if (process.env.DUMP) console.error(JSON.stringify(body).slice(0, 200000));
  const tools = (body.tools ?? []).flatMap((tool) =>
    tool.type === "namespace" ? tool.tools.map((inner) => ({ ...inner, namespace: tool.name })) : tool,
  );
  report.tools = tools.map((tool) => [tool.namespace, tool.name ?? tool.type].filter(Boolean).join("."));
  report.outputs = body.input.filter((item) => item.type === "function_call_output").map((item) => item.output);
  const run = tools.find((tool) => tool.namespace?.includes("sbx") && tool.name === "run");
  if (!run || !command || report.outputs.length > 0)
    return { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const { name, namespace } = run;
  return { type: "function_call", call_id: "call_1", name, namespace, arguments: JSON.stringify({ command }) };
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
  'model="script"',
  'model_provider="scripted"',
  `model_providers.scripted={name="scripted",base_url="http://127.0.0.1:${server.address().port}"}`,
  "check_for_update_on_startup=false",
  "analytics.enabled=false",
  "features.plugins=false",
  "features.apps=false",
];
const options = ["--skip-git-repo-check", ...settings.flatMap((setting) => ["-c", setting]), ...words];
const codex = spawn("codex", ["exec", ...options, "Do the work."], { stdio: ["ignore", "ignore", "inherit"] });
const [status] = await once(codex, "exit");
console.log(JSON.stringify(report));
process.exit(status ?? 1);
