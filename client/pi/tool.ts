// What all of our tools share.
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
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

/** Line ends and tabs stay, and so do the joiners in emoji, or an edit's preview would not find its text. */
function asText<Value>(value: Value): Value {
  const steering = /(?!\r?\n|\t)[\p{Cc}\p{Bidi_Control}]/gu;
  if (typeof value === "string") return value.replace(steering, printable) as Value;
  if (Array.isArray(value)) return value.map(asText) as Value;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, asText(field)])) as Value;
}

/** pi draws a command as it is, so its escape sequences could redraw the question below it. */
function withTextRendering<Input extends TSchema, Details, State>(
  tool: ToolDefinition<Input, Details, State>,
): ToolDefinition<Input, Details, State> {
  const { renderCall, renderResult } = tool;
  if (!renderCall || !renderResult) return tool;
  return {
    ...tool,
    renderCall: (input, theme, context) =>
      renderCall(asText(input), theme, { ...context, args: asText(input) }),
    renderResult: (result, options, theme, context) =>
      renderResult({ ...result, details: asText(result.details) }, options, theme, {
        ...context,
        args: asText(context.args),
      }),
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
