// The model's bash and declared commands, and the user's ! commands.
import {
  type BashOperations,
  type ExtensionAPI,
  createBashToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

import type { CommandOptions } from "../typescript/src/index.ts";
import { declaredFileCommands } from "./file-commands.ts";
import { marked } from "./own-words.ts";
import type { Sandbox } from "./sandbox.ts";
import { searchPath } from "./search-path.ts";
import { type SandboxOf, addTool } from "./tool.ts";

/** The notice comes last, since pi keeps the tail of a long output. */
function operations(sandbox: Sandbox, commandOf: (text: string) => CommandOptions): BashOperations {
  return {
    async exec(text, cwd, { onData, signal, timeout, env = { ...process.env, PATH: searchPath() } }) {
      const say = (lines: string): void => {
        onData(Buffer.from(`\n${marked(lines)}\n`));
      };
      const onRetry = (): void => {
        say("The command starts again.");
      };
      const ran = await sandbox.run({
        ...commandOf(text),
        cwd,
        env,
        timeout,
        signal,
        mergeOutput: true,
        onOutput: onData,
        onRetry,
      });
      if (ran.noteworthy) say(ran.notice);
      // pi knows these two messages, and adds the output to them.
      if (signal?.aborted) throw new Error("aborted");
      if (ran.outcome === "timed-out") throw new Error(`timeout:${String(timeout)}`);
      return { exitCode: ran.exitCode };
    },
  };
}

function inShell(pi: ExtensionAPI, text: string): CommandOptions {
  const shell = pi.getSettings().shellPath?.replace(/^~(?=\/)/, () => process.env.HOME ?? "~");
  return shell ? { argv: [shell, "-c", text] } : { shell: text };
}

function addBash(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  const builtIn = createBashToolDefinition(process.cwd());
  const parameters = Type.Object({
    ...builtIn.parameters.properties,
    unsandboxed: Type.Optional(Type.Boolean({ description: "Leave the sandbox, if that is offered" })),
    reason: Type.Optional(Type.String({ description: "Only with unsandboxed: why, for the user" })),
  });
  addTool(pi, {
    ...builtIn,
    defaultActive: false,
    parameters,
    execute(id, { unsandboxed, reason, ...input }, signal, onUpdate, context) {
      const confined = operations(sandboxOf(context), (text) => ({
        ...inShell(pi, text),
        unsandboxed,
        reason,
      }));
      const commandPrefix = pi.getSettings().shellCommandPrefix ?? "";
      const bash = createBashToolDefinition(context.cwd, { operations: confined, commandPrefix });
      return bash.execute(id, input, signal, onUpdate, context);
    },
  });
}

function addDeclared(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  const value = Type.Union([Type.String(), Type.Array(Type.String())]);
  addTool(pi, {
    name: "run_declared",
    label: "run_declared",
    description: "Run one of the declared commands that the sandbox's description lists.",
    parameters: Type.Object({
      name: Type.String(),
      values: Type.Optional(
        Type.Record(Type.String(), value, { description: "Texts; for files, a list of paths" }),
      ),
      timeout: Type.Optional(Type.Number({ description: "In seconds" })),
    }),
    execute(id, { name, values, ...limits }, signal, onUpdate, context) {
      // Their values include options, such as those with which ripgrep starts a program.
      if (Object.hasOwn(declaredFileCommands, name))
        throw new Error(`Nothing was done: ${name} is only for the tool of that name; call that tool`);
      const confined = operations(sandboxOf(context), () => ({ declared: name, values }));
      const bash = createBashToolDefinition(context.cwd, { operations: confined });
      return bash.execute(id, { command: name, ...limits }, signal, onUpdate, context);
    },
  });
}

export function addCommandTools(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  addBash(pi, sandboxOf);
  addDeclared(pi, sandboxOf);
  pi.on("user_bash", (_event, context) => ({
    operations: operations(sandboxOf(context), (text) => inShell(pi, text)),
  }));
}
