// After /reload, pi goes on with its own unconfined tools if this extension's entry cannot be loaded, or if
// another extension has taken one of its tools. None of our handlers is left to object, so the check is put
// around pi's own method, once for the process.
import { AgentSession } from "@earendil-works/pi-coding-agent";

const watched = Symbol.for("sbx.watchesReloads");
const confinedTools = ["bash", "read", "write", "edit", "ls", "grep", "find"];

function isConfined(session: AgentSession, entry: string): boolean {
  const ours = session.resourceLoader.getExtensions().extensions.find(({ path }) => path === entry);
  // Without tools of its own, the entry blocks every call.
  if (ours === undefined || ours.tools.size === 0) return ours !== undefined;
  const tools = session.getAllTools().filter(({ name }) => confinedTools.includes(name));
  return tools.every(({ sourceInfo }) => sourceInfo.path === entry);
}

export function watchReloads(): void {
  const { prototype } = AgentSession;
  if (watched in prototype) return;
  Object.defineProperty(prototype, watched, { value: true });
  const reload = Reflect.get(prototype, "reload");
  prototype.reload = async function (...options) {
    const { extensions } = this.resourceLoader.getExtensions();
    const entry = extensions.find(({ commands }) => commands.has("sandbox"))?.path ?? entries.get(this);
    if (entry !== undefined) entries.set(this, entry);
    await reload.apply(this, options);
    if (entry === undefined || isConfined(this, entry)) return;
    process.stderr.write("\n[sbx] pi ends here, since it would go on unconfined. See: sbxctl setup pi\n");
    process.exit(125);
  };
}

/** Where each session has had this extension from. */
const entries = new WeakMap<AgentSession, string>();
