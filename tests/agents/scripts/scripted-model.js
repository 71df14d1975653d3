// A model for real agents to talk to on loopback, replaying a script. It speaks Anthropic's Messages API, and
// as much of Gemini's and of OpenAI's Responses API as their own agents need.
//
//   const model = await startScriptedModel([{ tool: "bash", input: { command: "ls" } }, { text: "done" }]);
//   ... give the agent model.url, and any key ...
//   model.toolResults()   // [{ tool: "bash", text: "a.txt\n", isError: false }]
//   await model.close();
//
// A step is one reply: a text, a tool call, a list of those, or a function from the request to any of them.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const usage = { input_tokens: 1, output_tokens: 1 };

/** The text of a message's or a tool result's content, which is a string or a list of blocks. */
export function textOf(content) {
  return typeof content === "string" ? content : (content ?? []).map((block) => block.text ?? "").join("\n");
}

function messageOf(step, request, number) {
  const content = [step]
    .flat()
    .map(({ tool, input, text }, index) =>
      tool === undefined
        ? { type: "text", text }
        : { type: "tool_use", id: `toolu_${number}_${index}`, name: tool, input },
    );
  const calls = content.some((block) => block.type === "tool_use");
  return {
    id: `msg_${number}`,
    type: "message",
    role: "assistant",
    model: request.model,
    content,
    stop_reason: calls ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage,
  };
}

function* eventsOf(message) {
  yield { type: "message_start", message: { ...message, content: [], stop_reason: null } };
  for (const [index, block] of message.content.entries()) {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    yield { type: "content_block_start", index, content_block: { ...block, ...empty } };
    yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  yield { type: "message_delta", delta: { stop_reason: message.stop_reason, stop_sequence: null }, usage };
  yield { type: "message_stop" };
}

function sendJson(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function sendError(response, status, message) {
  sendJson(response, status, { type: "error", error: { type: "invalid_request_error", message } });
}

function sendStream(response, message) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of eventsOf(message))
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  response.end();
}

function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

function geminiReply({ tool, input, text }) {
  const part = tool === undefined ? { text } : { functionCall: { name: tool, args: input } };
  return {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
  };
}

function responseEvents({ tool, namespace, input, text }, number) {
  const call = { call_id: `call_${number}`, name: tool, namespace };
  const item =
    tool === undefined
      ? { type: "message", role: "assistant", content: [{ type: "output_text", text }] }
      : typeof input === "string"
        ? { type: "custom_tool_call", ...call, input }
        : { type: "function_call", ...call, arguments: JSON.stringify(input) };
  const response = { id: `response_${number}` };
  return [
    { type: "response.created", response },
    { type: "response.output_item.done", item },
    { type: "response.completed", response },
  ];
}

class ScriptedModel {
  /** The steps still to come. A test may push more. */
  steps;
  /** The bodies of the requests that offered tools, each of which took a step. */
  requests = [];
  /** Those that offered none, such as an agent's request for a title. They get a fixed text. */
  asides = [];
  url = "";
  #calls = new Map();
  #server = createServer((request, response) => {
    this.#serve(request, response).catch((error) =>
      sendError(response, 400, `scripted model: ${error.stack}`),
    );
  });

  async start(steps) {
    this.steps = [...steps];
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  /** What the model has been told of its tool calls, each once, in the order in which it learnt of them. */
  toolResults() {
    const blocks = this.requests.flatMap((request) => request.messages).flatMap((message) => message.content);
    const results = new Map(blocks.filter((b) => b.type === "tool_result").map((b) => [b.tool_use_id, b]));
    return [...results].map(([id, { content, is_error }]) => ({
      tool: this.#calls.get(id),
      text: textOf(content),
      isError: is_error === true,
    }));
  }

  async close() {
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, "close");
  }

  async #serve(request, response) {
    const path = request.url.split("?")[0];
    if (path === "/v1/messages/count_tokens") return sendJson(response, 200, { input_tokens: 1 });
    if (!/(\/messages|\/responses|enerateContent)$/.test(path))
      return sendError(response, 404, `scripted model: nothing at ${path}`);
    const body = await json(request);
    const step = await this.#stepFor(body);
    const number = this.requests.length + this.asides.length;
    if (path.endsWith("/responses")) return sendEvents(response, responseEvents(step, number));
    if (path.endsWith(":generateContent")) return sendJson(response, 200, geminiReply(step));
    if (path.endsWith(":streamGenerateContent")) return sendEvents(response, [geminiReply(step)]);
    const message = messageOf(step, body, number);
    for (const block of message.content) if (block.id) this.#calls.set(block.id, block.name);
    return body.stream ? sendStream(response, message) : sendJson(response, 200, message);
  }

  #stepFor(body) {
    if (!body.tools?.length && !body.input?.some((item) => item.tools)) {
      this.asides.push(body);
      return { text: "ok" };
    }
    this.requests.push(body);
    const step = this.steps.shift();
    if (step === undefined) throw new Error("the script has run out");
    return typeof step === "function" ? step(body) : step;
  }
}

export function startScriptedModel(steps = []) {
  return new ScriptedModel().start(steps);
}
