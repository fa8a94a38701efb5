import type { JsonValue } from "./json.ts";
import type { Output } from "./output.ts";
import type { Evidence, Memory } from "./result.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** What a run is given. Plain data, so that it can travel to a worker. */
export interface RunInput {
  slot: number;
  /** With `slot`, the window of a heartbeat that merged `coalesced` slots. */
  startedAt: number;
  coalesced: number;
  /** When the last `ok` run started. */
  since?: number;
  /** The owner's answer, and the question that it is to. */
  input?: string;
  question?: string;
  memory: Memory;
  /** What is left of today's token budget. */
  tokensLeft?: number;
}

/** The `reason` of an aborted run's signal. */
export type StopReason = "timeout" | "stopped" | "shutdown";

export interface RunContext extends RunInput {
  home: string;
  /** The real environment over `.env`, the bot's own credentials included. */
  env: Environment;
  mask(text: string): string;
  signal: AbortSignal;
  /** Told each process group that the run starts, so that recovery can end it after a crash. */
  onProcess(pid: number): void;
}

/** What one try of one kind of job gives back. It may also throw, which is an `error`. */
export interface Execution {
  output: Output;
  evidence?: Evidence;
  baseline?: JsonValue;
  /** The token budget ran out part-way. */
  overBudget?: boolean;
}
