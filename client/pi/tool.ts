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

export function addTool<Input extends TSchema, Details, State>(
  pi: ExtensionAPI, tool: ToolDefinition<Input, Details, State>,
): void {
  pi.registerTool<Input, Details, State>({
    ...tool,
    async execute(id, input, ...rest) {
      refuseUnknownFields(tool.name, tool.parameters as Schema, input);
      return tool.execute(id, input, ...rest);
    },
  });
}
