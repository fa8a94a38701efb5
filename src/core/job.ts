import { sha256 } from "../secrets/sha256.ts";
import type { Schedule } from "../time/schedule.ts";
import type { JsonValue } from "./json.ts";
import type { Output } from "./output.ts";

export interface CommandTask {
  kind: "command";
  command: string;
  output: "text" | "json";
  shell?: string;
  cwd?: string;
  env?: Record<string, string>;
}

export interface MessageTask {
  kind: "message";
  text: string;
}

export interface WatchTask {
  kind: "watch";
  url: string;
  headers?: Record<string, string>;
  select?: string;
  json?: string;
  feed?: boolean;
  /** Regular expressions. A line is kept when it fits any `match` and no `ignore`. */
  match?: string[];
  ignore?: string[];
  above?: number;
  below?: number;
  allowEmpty?: boolean;
}

export interface PromptTask {
  kind: "prompt";
  prompt: string;
  model?: string;
  input?: CommandTask | WatchTask;
}

export interface ExpectTask {
  kind: "expect";
  graceMs: number;
}

/** What a function job is told about its run. */
export interface RunInfo {
  jobId: string;
  slot: Date;
  /** When the last `ok` run started. */
  since?: Date;
  /** How many slots this run stands for: more than one for a deferred heartbeat. */
  coalesced: number;
  state?: JsonValue;
  /** The owner's answer to a `needs-input` question. */
  input?: string;
  /** Aborts on a time-out, `/stop` or shutdown. */
  signal: AbortSignal;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a function with nothing to say need not return
type JobAnswer = Output | string | void;
export type JobFunction = (run: RunInfo) => Promise<JobAnswer> | JobAnswer;

export interface FunctionTask {
  kind: "function";
  run: JobFunction;
}

export type Task = CommandTask | MessageTask | WatchTask | PromptTask | ExpectTask | FunctionTask;

/** The environment variable `env` is sent in `header`, to `site` alone. */
export interface Login {
  site: string;
  env: string;
  /** With `Authorization`, a value that names no scheme is sent as a bearer token. */
  header: string;
}

export interface Allow {
  read: boolean;
  interact: boolean;
  login: Login[];
  browser: "none" | "isolated";
  /** `host`, `host:port` or `*.host`. */
  sites: string[];
  /** For each site that came from a `${NAME}`, what messages and pages show in its place. */
  writtenAs?: [site: string, written: string][];
}

/** For each local day. */
export interface Budget {
  runs?: number;
  tokens?: number;
  minutes?: number;
}

/** All of a job that is safe to store and show. Each run keeps a copy. */
export interface StoredJob {
  id: string;
  name: string;
  description?: string;
  recovery?: string;
  origin: "file" | "chat" | "library";
  /** When a job was made in chat. Its schedule counts from then. */
  createdAt?: number;
  enabled: boolean;
  heartbeat: boolean;
  schedule?: Schedule;
  timezone: string;
  /** Channel names, or the address of the chat in which the job was made. Empty means the first channel. */
  to: string[];
  timeoutMs: number;
  catchUpMs: number;
  idempotent: boolean;
  retries: number;
  alertAfter: number;
  urgent: boolean;
  /** Whom an alert pings: `true` for the owners, or the names of `Outgoing.mentions`. */
  mention: boolean | string[];
  notify: "output" | "failure" | "change" | "always";
  budget: Budget;
  allow: Allow;
  worker?: string;
  /** The task as the user wrote it, with each `${NAME}` unexpanded. */
  written: Exclude<Task, FunctionTask> | { kind: "function" };
}

export interface Job extends StoredJob {
  task: Task;
}

/** Short enough to fit, with a command, in the 64 bytes of a Telegram button. */
export const MAX_ID_LENGTH = 40;

export function isReminder(job: StoredJob): boolean {
  return job.written.kind === "message" && (job.schedule?.kind === "once" || job.origin === "chat");
}

export function toStoredJob({ task: _, ...card }: StoredJob & { task?: Task }): StoredJob {
  return card;
}

const fingerprints = new WeakMap<StoredJob, string>();

/** Changes whenever the job's definition does. */
export function fingerprintOf(job: StoredJob): string {
  const known = fingerprints.get(job);
  if (known) return known;
  const fingerprint = sha256(JSON.stringify(toStoredJob(job)), "base64url").slice(0, 16);
  fingerprints.set(job, fingerprint);
  return fingerprint;
}
