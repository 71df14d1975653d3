// What the daemon sends. protocol/openrpc.json is the reference, and a test compares the two.
import type { Text } from "./bytes.ts";

export type Stream = "stdout" | "stderr";
export type Operation = "read" | "write" | "delete" | "host" | "socket" | "command"
  | "service" | "credential";
export type Outcome =
  | "exited" | "signalled" | "timed-out" | "cancelled" | "failed-to-start" | "refused" | "lost";
export type Approval =
  | "never" | "not-asked" | "non-interactive" | "no-approver" | "refused" | "timed-out" | "withdrawn"
  | "stale-policy" | "granted";
export type Moment = "in-place" | "after-failure" | "before-run";
export type Kind = "file" | "network" | "socket" | "system" | "command" | "service" | "credential";
export type Choice = "deny" | "once" | "session" | "always";
export type Effect = "allow" | "deny";
export type Clearance = "allow" | "ask" | "deny";
export type Leaving = "never" | "ask" | "allow";

export interface Violation {
  kind: Kind;
  operation: string;
  target: Text;
  rule: Text;
  obstacle: "no-rule" | "rule" | "guard" | "fixed";
  program: Text;
  pid: number;
  count: number;
  evidence: "gate" | "proxy" | "policy" | "log" | "output";
  approval: Approval;
  explanation: string;
  /** The shell command that grants it; absent if none can. */
  suggestion?: string;
}

export interface ShapedOutput {
  file: Text;
  savedBytes: number;
  truncated: boolean;
  totalBytes: number;
  totalLines: number;
  omittedBytes: number;
  omittedLines: number;
  shortenedLines: number;
}

export interface RunResult {
  run: string;
  session: string;
  outcome: Outcome;
  exitCode: number;
  signal?: number;
  attempts: number;
  backend: string;
  confined: boolean;
  policy: string;
  profile: string;
  verdict: "denied" | "clean" | "unknown";
  violations: Violation[];
  unlistedViolations: number;
  writable?: Text[];
  leftRunning: number;
  inputConsumed: number;
  /** For a model: what was refused, why, and what is writable. */
  notice: string;
  /** Whether the notice says more than that an ordinary command failed. */
  noteworthy: boolean;
  undo?: "whole" | "partly" | "unchanged";
  output?: ShapedOutput;
}

export interface Waiting {
  run: string;
  question: string;
  when: Moment;
  kind: Kind;
  operation: string;
  target: Text;
}

export interface Resumed {
  run: string;
  question: string;
  approval: Approval;
}

export interface SessionInfo {
  name: string;
  implicit: boolean;
  parent: string | null;
  workspace: Text;
  profile: string;
  backend: string;
  policy: string;
  policyFiles: Text[];
  temporaryDirectory: Text;
  warnings: Text[];
  runs: { run: string; command: Text; state: "running" | "waiting" | "job" }[];
}

export interface Description {
  session: string;
  policy: string;
  description: string;
}

export interface Decision {
  allowed: boolean;
  operation: Operation;
  /** The real path, with links resolved. */
  target: Text;
  rule: Text;
  beaten: Text[];
  /** This and the following are there for a command. */
  decision?: Clearance;
  mode?: Policy["commands"]["mode"];
  part?: Text;
  parts?: { part: Text; decision: Clearance; rule: Text }[];
  declared?: Text[];
}

export interface RequestResult {
  granted: boolean;
  approval: Approval;
  explanation: string;
}

export interface FileRule {
  effect: Effect;
  access: "read" | "write" | "delete";
  path: Text;
  rank: "ordinary" | "firm" | "essential" | "credential" | "code" | "device" | "locked";
  layer: "profile" | "own-profile" | "user" | "project" | "option" | "grant" | "once" | "child" | "locked";
  origin: Text;
}

export interface PolicySummary {
  workspace: Text;
  profile: string;
  files: Text[];
  warnings: Text[];
  untrusted: Text[];
}

export interface Policy extends PolicySummary {
  rules: FileRule[];
  /** Names in a project that are protected at any depth. */
  protectedNames: Text[];
  network: {
    mode: "off" | "allowlist" | "open";
    rules: { effect: Effect; host: string; origin: Text }[];
    hosts: { name: string; address: string }[];
    sockets: FileRule[];
    services: FileRule[];
  };
  commands: {
    mode: "raw" | "gated" | "escalate" | "off";
    rules: { effect: Clearance; rule: Text; origin: Text; narrowsOnly: boolean }[];
    granted: Text[];
    declared: {
      name: string; run: Text; values: Text[]; directory: Text; description: Text; unsandboxed: Leaving;
    }[];
    unsandboxed: Leaving;
    guard: Text[];
    guardMode: "enforce" | "shadow";
  };
  actions: { name: string; run: Text[]; usage: string; ask: boolean }[];
  undo: { enabled: boolean; maxMegabytes: number; maxDays: number; exclude: Text[]; snapshots: boolean };
  limits: { memoryMegabytes?: number; processes?: number };
  observe?: "all" | "writes";
  env: { allow: Text[]; deny: Text[]; set: Text[]; default: Text[] };
  approvals: { mode: "interactive" | "non-interactive"; timeout: number; dialog: boolean; reviewer: Text[] };
  credentials: {
    rules: { effect: "allow" | "deny"; login: Text; origin: Text }[];
    env: Record<string, string[]>;
  };
  ignoreViolations: { command: string; target: string; unlessFailed: boolean }[];
  backend?: { name: string; weakerGuards: Text[]; unenforceable: Text[] };
}

export interface JobInfo {
  run: string;
  session: string;
  command: Text;
  state: "running" | "waiting" | "job" | "ended";
  background: boolean;
  terminal: boolean;
  started: string;
  stale: boolean;
  logStart: number;
  logEnd: number;
  outcome?: Outcome;
  exitCode?: number;
  modes?: string;
}

export interface LogPage {
  data: Buffer;
  offset: number;
  next: number;
  dropped: number;
  more: boolean;
  ended: boolean;
}

export interface DaemonStatus {
  running: boolean;
  pid: number;
  version: string;
  protocol: number;
  uptime: number;
  runtimeDirectory: Text;
  stateDirectory: Text;
  clients: number;
  approvers: number;
  questions: number;
  outdated: boolean;
  ledgerProblem: string;
  activated: boolean;
  limits: boolean;
  waiting: { id: string; session: string; run: string; operation: string; target: Text }[];
  sessions: SessionInfo[];
}

/** A command chose much of this text: show it through `printable`. */
export interface Question {
  event: "ask";
  id: string;
  session: string;
  workspace: Text;
  run: string;
  command: Text;
  program: Text;
  when: Moment;
  kind: Kind | "profile";
  operation: string;
  target: Text;
  rule: Text;
  /** Exactly what a yes gives. */
  grant: Text;
  guarded: boolean;
  choices: Choice[];
  /** Whether a yes may ask for a retry. */
  retry: boolean;
  reason: Text;
  /** With the kind `command`, show this and `unsandboxed`. */
  cwd?: Text;
  unsandboxed?: boolean;
  /** In a question on staged changes: the protected files that a yes installs. Show the `diff`. */
  paths?: Text[];
  diff?: Text;
  policy: string;
  waiting: number;
}

export interface Grant {
  id: string;
  effect: Effect;
  operation: Operation;
  target: Text;
  scope: "once" | "session" | "always";
  silent?: boolean;
  session?: string;
  repository?: Text;
  /** Where a denial was made that holds beyond its session. */
  workspace?: Text;
  created: string;
  expires?: string;
}

/** The runs that could not be put under the new policy. */
export interface PolicyChange {
  endedRuns: string[];
}

export interface Reloaded extends PolicyChange {
  name: string;
  reloaded: boolean;
  policy: string;
  problem?: Text;
}
