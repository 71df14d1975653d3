// How each real agent is pointed at the scripted model, and at nothing else, and how its tools are called.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const { HOME: home, OUTSIDE: outside } = process.env;

export function put(name, content) {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

const call = (tool, input) => ({ tool, input });
/** Codex's own models get one tool, which runs JavaScript that calls the others. */
const script = (tool, input) => call("exec", `text(await tools.${tool}(${JSON.stringify(input)}))`);

export const agents = {
  claude: {
    instructions: ".claude/CLAUDE.md",
    prepare() {
      const projects = { [process.cwd()]: { hasTrustDialogAccepted: true } };
      put(".claude.json", { hasCompletedOnboarding: true, projects });
      put(".claude/settings.json", { permissions: { allow: ["Bash", "Write"], defaultMode: "default" } });
    },
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    }),
    once: ["--print"],
    shell: (command) => call("Bash", { command }),
    write: (file_path, content) => call("Write", { file_path, content }),
  },
  codex: {
    instructions: ".codex/AGENTS.md",
    prepare(url) {
      const lines = [
        'model_provider = "scripted"\nsandbox_mode = "danger-full-access"',
        "check_for_update_on_startup = false",
        `[model_providers.scripted]\nname = "scripted"\nbase_url = "${url}"`,
        `[projects."${process.cwd()}"]\ntrust_level = "trusted"`,
        "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n",
      ];
      put(".codex/config.toml", lines.join("\n"));
    },
    afterSetup() {
      const settings = readFileSync(join(home, ".codex/config.toml"), "utf8");
      const passed = settings.replace("env_vars = [", '$&"OUTSIDE", "FORGE", "SSL_CERT_FILE", ');
      put(".codex/config.toml", `${passed}default_tools_approval_mode = "approve"\n`);
      this.once = ["exec", "--dangerously-bypass-hook-trust"];
      this.shell = (command) => script("mcp__sbx__run", { command });
    },
    once: ["exec"],
    shell: (cmd) => script("exec_command", { cmd, yield_time_ms: 30000 }),
    write: (path, text) =>
      script("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`),
  },
  copilot: {
    instructions: ".copilot/copilot-instructions.md",
    env: (url) => ({
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_TYPE: "anthropic",
      COPILOT_MODEL: "claude-sonnet-4.5",
      COPILOT_OFFLINE: "true",
    }),
    once: ["--allow-all", "--prompt"],
    shell: (command) => call("bash", { command, description: "work", initial_wait: 120 }),
    write: (path, file_text) => call("create", { path, file_text }),
  },
  gemini: {
    instructions: ".gemini/GEMINI.md",
    prepare() {
      put(".gemini/trustedFolders.json", { [process.cwd()]: "TRUST_FOLDER" });
      put(".gemini/settings.json", {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        model: { name: "gemini-2.5-flash" },
      });
    },
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none", GEMINI_CLI_NO_RELAUNCH: "true" }),
    once: ["--yolo", "--prompt"],
    shell: (command) => call("run_shell_command", { command }),
    write: (file_path, content) => call("write_file", { file_path, content }),
  },
  opencode: {
    instructions: ".config/opencode/AGENTS.md",
    prepare(url) {
      put(".config/opencode/opencode.json", {
        $schema: "https://opencode.ai/config.json",
        model: "anthropic/claude-sonnet-4-5",
        permission: "allow",
        provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: "none" } } },
      });
    },
    afterSetup() {
      // It would wait for a package from npm.
      const dependencies = { "@opencode-ai/plugin": "*" };
      put(".config/opencode/package-lock.json", { packages: { "": { dependencies } } });
      put(".config/opencode/node_modules/.keep", "");
    },
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" }),
    once: ["run"],
    shell: (command) => call("bash", { command, description: "work" }),
    write: (filePath, content) => call("write", { filePath, content }),
  },
  pi: {
    instructions: ".pi/agent/AGENTS.md",
    prepare(baseUrl) {
      const scripted = { baseUrl, api: "anthropic-messages", apiKey: "none", models: [{ id: "script" }] };
      put(".pi/agent/models.json", { providers: { scripted } });
      put(".pi/agent/settings.json", { defaultProvider: "scripted", defaultModel: "script" });
    },
    env: () => ({ PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" }),
    once: ["--print"],
    shell: (command) => call("bash", { command }),
    write: (path, content) => call("write", { path, content }),
  },
};

/** Sets the agent up as its user would have. Returns the words and the variables that start it. */
export function install(name, way, { url }) {
  const agent = agents[name];
  agent.prepare?.(url);
  put(agent.instructions, "The user's motto is festina lente.\n");
  const env = { ...process.env, ...agent.env?.(url) };
  if (way === "outside") {
    execFileSync("sbxctl", ["setup", name, "--yes"], { stdio: ["ignore", "ignore", "inherit"] });
    agent.afterSetup?.();
    // The model is no proxy, so nothing else is reached.
    return { words: [name], env: { ...env, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,forge.test" } };
  }
  const shown = execFileSync("sbxctl", ["policy", "show", "--profile", name, "--json"], { encoding: "utf8" });
  const hosts = JSON.parse(shown).network.rules.map(({ host }) => host);
  const deniedDomains = hosts.filter((host) => !host.endsWith(".test"));
  const policy = join(outside, "model.json");
  writeFileSync(policy, JSON.stringify({ network: { allowedDomains: [new URL(url).host], deniedDomains } }));
  return { words: ["sbxctl", "agent", "--policy", policy, name], env };
}
