// The entry that pi loads. After /reload, pi goes on with its own unconfined tools if an extension throws.
// So this file imports nothing at the top, and blocks everything when the rest cannot be loaded.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

function blockEverything(pi: ExtensionAPI, cause: unknown): void {
  const reason =
    `[sbx] Nothing runs, because the sandbox's extension failed to load: ${String(cause)}\n` +
    "[sbx] The user can install it again with: sbxctl setup pi";
  pi.on("tool_call", () => ({ block: true, reason }));
  pi.on("user_bash", () => ({
    result: { output: reason, exitCode: 125, cancelled: false, truncated: false },
  }));
  pi.on("session_start", (_event, context) => {
    context.ui.notify(reason, "error");
  });
}

export default async function sbx(pi: ExtensionAPI): Promise<void> {
  try {
    const { confine } = await import("./extension.ts");
    confine(pi);
  } catch (error) {
    blockEverything(pi, error);
  }
}
