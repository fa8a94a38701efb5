import { isDefinedAs } from "../core/fingerprint.ts";
import type { Job } from "../core/job.ts";
import type { Outcome } from "../core/result.ts";
import { durationOf, type Run } from "../core/run.ts";
import { formatDuration } from "../time/duration.ts";
import { cut } from "./frame.ts";
import { endingOf, timeOf } from "./outcome.ts";
import { describeMissed } from "./runs.ts";
import type { Snapshot } from "./snapshot.ts";

/** The advice depends only on the outcome, because a cause guessed from a run's text could be wrong. */
const ADVICE: Record<Exclude<Outcome, "ok">, string> = {
  error: "It ended in an error. Read its output, mend the cause, then run it again.",
  timeout: "It was stopped at its time limit. Find what it waited for, or raise its timeout.",
  interrupted: "It was cut off, and is never rerun on its own. Check what it left half done.",
  "needs-input": "It asked a question, and its schedule waits. Your answer starts the next run.",
  budget: "It used up its budget for the day. Wait for the day to turn, or raise the budget.",
  missed: "A slot passed with no run. Run it now if it still matters; a longer catchUp lets a late slot run.",
};
const WARNED = "It ended as a success, but with a warning. Check that it did all of its work.";
const OVERDUE = "No result was reported in time. Check the machine that runs it, and that it can reach the bot.";

const USUAL_OF_RUNS = 11;

export interface Recovery {
  runId: number;
  outcome: keyof typeof ADVICE | "warning";
  advice: string;
  evidence: string[];
  safeToRunAgain: { verdict: "never started" | "declared idempotent" | "only read" | "may have acted"; words: string };
}

/** Advice on the open question or incident, or else on the last run. Undefined when all is well. */
export function recoveryOf(snapshot: Snapshot, job: Job, last: Run | undefined): Recovery | undefined {
  const { ledger } = snapshot;
  const [incident] = ledger.incidentsOf(job.id, 1);
  const failed = incident && !incident.passing ? (ledger.runStart(incident.failure.id) ?? incident.failure) : undefined;
  const run = ledger.runStart(ledger.questionRunId(job.id) ?? 0) ?? failed ?? last;
  if (!run || !(run.status in ADVICE || run.evidence.warning)) return undefined;
  const outcome = run.status === "ok" ? "warning" : (run.status as keyof typeof ADVICE);
  return {
    runId: run.id,
    outcome,
    advice: run.evidence.overdue ? OVERDUE : outcome === "warning" ? WARNED : ADVICE[outcome],
    evidence: evidenceOf(snapshot, job, run),
    safeToRunAgain: safetyOf(job, run),
  };
}

function evidenceOf(snapshot: Snapshot, job: Job, run: Run): string[] {
  const successes = snapshot.ledger.successesOf(job.id, USUAL_OF_RUNS);
  const [success] = successes;
  const durations = successes.map(durationOf).sort((a, b) => a - b);
  const usualMs = durations[Math.floor(durations.length / 2)];
  const beside = (fact: string) =>
    usualMs && fact.startsWith("took") ? `${fact}, usually ${formatDuration(usualMs)}` : fact;
  const changed = success && isDefinedAs(job, success.definition) ? "unchanged" : "changed";
  return [
    ...(run.status === "missed" ? [describeMissed(run, snapshot)] : endingOf(run).map(beside)),
    ...(run.evidence.warning ? [`warning: ${cut(snapshot, run.evidence.warning, 200)}`] : []),
    ...(run.evidence.endUnknown ? ["its process died, at an unknown time"] : []),
    ...(run.evidence.refused ?? []).slice(0, 3).map((request) => `refused: ${cut(snapshot, request, 100)}`),
    ...(success
      ? [`last success ${timeOf(success.finishedAt ?? success.slot, snapshot)}`, `definition ${changed} since then`]
      : ["no success on record"]),
    ...(isDefinedAs(job, run.definition) ? [] : ["definition changed since this run"]),
  ];
}

function safetyOf(job: Job, { status, evidence }: Run): Recovery["safeToRunAgain"] {
  // An overdue job runs elsewhere, where it may well have started.
  if (status === "missed" || (evidence.neverStarted && !evidence.overdue)) {
    return { verdict: "never started", words: "Yes: it never started." };
  }
  if (job.idempotent) return { verdict: "declared idempotent", words: "Yes: it is declared idempotent." };
  const { actions } = evidence;
  if (actions?.length === 0) return { verdict: "only read", words: "Yes: it called nothing that can change anything." };
  const began = actions ? `it called ${actions.join(", ")}` : "it started";
  const started = evidence.overdue ? "it runs elsewhere" : began;
  return { verdict: "may have acted", words: `Check first: ${started} and may have acted.` };
}
