// Ties the tools, the command and the session to pi's events.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

import type { Operation } from "../typescript/src/index.ts";
import { addCommandTools } from "./command-tools.ts";
import { addFileTools } from "./file-tools.ts";
import { confinedInstructions } from "./instructions.ts";
import { addJobTools } from "./job-tools.ts";
import { couldBePlanted } from "./project-code.ts";
import { watchReloads } from "./reload-watch.ts";
import { completeVerb, expandHome, operations, runSandboxCommand } from "./sandbox-command.ts";
import { Sandbox, parentVariable } from "./sandbox.ts";
import { type SandboxOf, addTool } from "./tool.ts";

/** The daemon's description speaks of sbxctl, which cannot reach it from inside. */
const toolsForOptions =
  "Here, do not call sbxctl for these: ask with the tool request_access, run declared commands with " +
  "run_declared, and give unsandboxed and reason as fields of bash. The file tools obey the same limits.";

function addRequestTool(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  addTool(pi, {
    name: "request_access",
    label: "request_access",
    description: "Ask the user for something that the sandbox refuses. Returns once they have answered.",
    parameters: Type.Object({
      operation: Type.Unsafe<Operation | "profile">({ type: "string", enum: [...operations, "profile"] }),
      target: Type.String({ description: "A path, a host, a command's text or a profile's name" }),
      reason: Type.String({ description: "Why you need it" }),
    }),
    async execute(_id, { operation, target, reason }, signal, _onUpdate, context) {
      const answer = await sandboxOf(context).use((session) =>
        session.request(operation, expandHome(operation, target), reason, { signal }),
      );
      const text = `${answer.granted ? "Granted" : "Not granted"}: ${answer.explanation}`;
      return { content: [{ type: "text", text }], details: answer, isError: !answer.granted };
    },
  });
}

function followAgent(pi: ExtensionAPI, sandboxOf: SandboxOf): void {
  pi.on("before_agent_start", async ({ systemPromptOptions }, context) => {
    sandboxOf(context).beginTurn();
    const { contextFiles } = systemPromptOptions;
    systemPromptOptions.contextFiles = await confinedInstructions(sandboxOf(context), contextFiles);
    systemPromptOptions.sections.sandbox = await sandboxOf(context)
      .describe()
      .then((description) => `${description}\n${toolsForOptions}`)
      .catch((error: unknown) => `Commands and file tools fail for now. ${(error as Error).message}`);
  });
  pi.on("agent_end", (_event, context) => {
    sandboxOf(context).endTurn();
  });
  pi.on("project_trust", async ({ cwd }) => {
    const parent = process.env[parentVariable];
    return { trusted: parent !== undefined && (await couldBePlanted(parent, cwd)) ? "no" : "undecided" };
  });
  pi.on("tool_call", async ({ toolName }, context) => {
    if (toolName === "powershell")
      return { block: true, reason: "[sbx] powershell is not confined; use bash" };
    // Any tool may start a sub-agent, whose parent must be open.
    await sandboxOf(context).prepare();
    return undefined;
  });
}

export function confine(pi: ExtensionAPI): void {
  let sandbox: Sandbox | undefined;
  const sandboxOf: SandboxOf = (context) =>
    (sandbox ??= new Sandbox(context, pi.getFlag("sbx-profile") as string | undefined));

  pi.registerFlag("sbx-profile", { type: "string", description: "The profile of sbx's sandbox" });
  pi.on("session_start", async (_event, context) => {
    const problem = await sandboxOf(context).prepare();
    if (problem !== undefined)
      context.ui.notify(`${problem}\n[sbx] Until that is mended, nothing runs.`, "error");
  });
  pi.on("session_shutdown", async ({ reason }) => {
    await sandbox?.leave(reason === "reload");
  });
  pi.registerCommand("sandbox", {
    description: "Show or change the sandbox's policy",
    getArgumentCompletions: completeVerb,
    handler: (line, context) => runSandboxCommand(sandboxOf(context), context, line),
  });
  addCommandTools(pi, sandboxOf);
  addFileTools(pi, sandboxOf);
  addJobTools(pi, sandboxOf);
  addRequestTool(pi, sandboxOf);
  watchReloads();
  followAgent(pi, sandboxOf);
}
