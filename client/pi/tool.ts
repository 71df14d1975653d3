// What all of our tools share.
import { stripVTControlCharacters } from "node:util";

import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import type { TSchema } from "typebox";

import { printable } from "../typescript/src/index.ts";
import type { Sandbox } from "./sandbox.ts";

export type SandboxOf = (context: ExtensionContext) => Sandbox;

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
}

/** pi checks the types of the fields that it knows, and passes over the others. */
function refuseUnknownFields(place: string, { properties, items }: Schema, value: unknown): void {
  if (items && Array.isArray(value)) for (const item of value) refuseUnknownFields(place, items, item);
  if (!properties || typeof value !== "object" || value === null) return;
  for (const [name, field] of Object.entries(value)) {
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (schema === undefined) {
      const known = Object.keys(properties).join(", ");
      throw new Error(`Nothing was done: ${place} has no field "${printable(name)}". Send only: ${known}`);
    }
    refuseUnknownFields(`${place}.${name}`, schema, field);
  }
}

/** Line ends and tabs stay, and so do the joiners in emoji. */
function asText<Value>(value: Value): Value {
  const steering = /(?!\r?\n|\t)[\p{Cc}\p{Bidi_Control}]/gu;
  if (typeof value === "string") return value.replace(steering, printable) as Value;
  if (Array.isArray(value)) return value.map(asText) as Value;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, asText(field)])) as Value;
}

/** pi drops colours from most results, but draws the errors of edit and write as they are. */
function resultAsText<Details>(result: AgentToolResult<Details>): AgentToolResult<Details> {
  const content = result.content.map((part) =>
    part.type === "text"
      ? { ...part, text: asText(stripVTControlCharacters(part.text).replaceAll("\r", "")) }
      : part,
  );
  return { ...result, content, details: asText(result.details) };
}

/** pi draws a command as it is, so its escape sequences could redraw the question below it. */
function withTextRendering<Input extends TSchema, Details, State>(
  tool: ToolDefinition<Input, Details, State>,
): ToolDefinition<Input, Details, State> {
  const { name, renderCall, renderResult } = tool;
  if (!renderCall || !renderResult) {
    return {
      ...tool,
      renderCall: (input, theme) =>
        new Text(`${theme.fg("toolTitle", theme.bold(name))} ${asText(JSON.stringify(input ?? {}))}`, 0, 0),
    };
  }
  return {
    ...tool,
    renderCall(input, theme, context) {
      // Once they are complete, pi would read the file outside the sandbox, and draw its lines as they are.
      const argsComplete = context.argsComplete && name !== "edit";
      return renderCall(asText(input), theme, { ...context, args: asText(input), argsComplete });
    },
    renderResult: (result, options, theme, context) =>
      renderResult(resultAsText(result), options, theme, { ...context, args: asText(context.args) }),
  };
}

export function addTool<Input extends TSchema, Details, State>(
  pi: ExtensionAPI,
  tool: ToolDefinition<Input, Details, State>,
): void {
  pi.registerTool<Input, Details, State>({
    ...withTextRendering(tool),
    async execute(id, input, ...rest) {
      refuseUnknownFields(tool.name, tool.parameters, input);
      return tool.execute(id, input, ...rest);
    },
  });
}
