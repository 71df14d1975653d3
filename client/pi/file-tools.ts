// pi's own file tools, with their descriptions and rendering, on a file system that is inside the sandbox.
import {
  type ExtensionAPI,
  type ToolDefinition,
  createEditToolDefinition,
  createFindToolDefinition,
  createGrepToolDefinition,
  createLsToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";

import { FileCommands } from "./file-commands.ts";
import { editing, finding, listing, reading, writing } from "./file-operations.ts";
import { grep } from "./grep.ts";
import { type SandboxOf, addTool } from "./tool.ts";

export function addFileTools(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  function replace<Input extends TSchema, Details, State>(
    builtIn: (cwd: string) => ToolDefinition<Input, Details, State>,
    confined: (cwd: string, commands: FileCommands) => Pick<ToolDefinition<Input, Details, State>, "execute">,
  ): void {
    addTool(pi, {
      ...builtIn(process.cwd()),
      // Which of its tools are on stays pi's choice.
      defaultActive: false,
      async execute(id, input, signal, onUpdate, context) {
        const commands = new FileCommands(sandboxOf(context), signal);
        const result = await confined(context.cwd, commands).execute(id, input, signal, onUpdate, context);
        const notices = commands.notices.map((text) => ({ type: "text" as const, text }));
        return { ...result, content: [...result.content, ...notices] };
      },
    });
  }

  replace(createReadToolDefinition, (cwd, commands) => {
    const autoResizeImages = pi.getSettings().images?.autoResize ?? true;
    return createReadToolDefinition(cwd, { autoResizeImages, operations: reading(commands) });
  });
  replace(createWriteToolDefinition, (cwd, run) =>
    createWriteToolDefinition(cwd, { operations: writing(run) }),
  );
  replace(createEditToolDefinition, (cwd, run) =>
    createEditToolDefinition(cwd, { operations: editing(run) }),
  );
  replace(createLsToolDefinition, (cwd, run) => createLsToolDefinition(cwd, { operations: listing(run) }));
  replace(createFindToolDefinition, (cwd, run) =>
    createFindToolDefinition(cwd, { operations: finding(run) }),
  );
  replace(createGrepToolDefinition, (cwd, run) => ({ execute: (_id, input) => grep(run, input, cwd) }));
}
