import type { StoredJob } from "../core/job.ts";
import { failure, type Result } from "../core/result.ts";
import { stopped } from "../kinds/run-job.ts";
import { formatDuration } from "../time/duration.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../time/units.ts";
import { done, type Ticket } from "./board.ts";

/** How long a run waits for Redis, and then for a worker, to be there at all. */
const CONNECT_MS = 10 * SECOND_MS;
const SILENT_WORKER_MS = 20 * SECOND_MS;
const OUTAGE_MS = 30 * SECOND_MS;
/** More than the wait before a retry and the time that a job gets to wind up. */
const SLACK_MS = 2 * MINUTE_MS;

/** What the bot knows of a remote run. Its times are elapsed ones, which no change of the clock moves. */
export interface Followed {
  worker: string;
  job: Pick<StoredJob, "timeoutMs" | "retries">;
  since: number;
  /** When it was first seen in a worker's hands. */
  takenAt?: number;
  /** When the looks at it began to fail. A bot that slept has not yet seen an outage. */
  unseenSince?: number;
  /** When whoever should run it was last there, or could not have been seen. */
  attendedAt: number;
  stopRequested: boolean;
  /** Its order may have reached the queue. */
  sent: boolean;
  /** It is on offer, but no worker can hear of it. */
  neverQueued?: boolean;
}

export type Verdict = { end: Result } | { swapTo: Ticket } | undefined;

const withdraw = (status: Result["status"], text: string) => ({
  swapTo: done(failure(status, text, { neverStarted: true })),
});
const lost = (text: string) => ({ end: failure("interrupted", text, { endUnknown: true }) });

/** What to do about a run that is not done. `bot` names this process on its present connection. */
export function judge(run: Followed, ticket: Ticket | undefined, bot: string, now: number): Verdict {
  if (ticket?.state === "offered" && run.takenAt === undefined) {
    return judgeWaiting(run, now) ?? (ticket.detail === bot ? undefined : { swapTo: { ...ticket, detail: bot } });
  }
  if (ticket?.state === "taken" && run.stopRequested) return { swapTo: { ...ticket, state: "stopping" } };
  if (now - (run.takenAt ?? now) > (run.job.timeoutMs + SLACK_MS) * (run.job.retries + 1)) {
    return lost(`The worker ${run.worker} gave no result, though the time for this run is long over.`);
  }
  if (now - run.attendedAt < SILENT_WORKER_MS) return undefined;
  return ticket
    ? lost(`The worker ${run.worker} died or lost its connection during this run, so nobody knows how far it got.`)
    : lost("Redis has no record of this run, so nobody knows whether it ran.");
}

function judgeWaiting({ worker, ...run }: Followed, now: number): Verdict {
  if (run.stopRequested) return withdraw("interrupted", stopped("stopped"));
  if (run.neverQueued) return withdraw("interrupted", "whileaway ended before it had handed this run to a worker.");
  if (now - run.attendedAt >= CONNECT_MS) {
    return withdraw("error", `No worker named ${worker} is connected. Start one with: whileaway worker ${worker}`);
  }
  const longestWaitMs = Math.max(HOUR_MS, run.job.timeoutMs);
  if (now - run.since < longestWaitMs) return undefined;
  return withdraw("error", `The worker ${worker} did not get to this run in ${formatDuration(longestWaitMs)}.`);
}

/** How a run ends while Redis does not answer, if it ends now. */
export function judgeOutage(run: Followed, cause: string, now: number): Result | undefined {
  const text = `Redis could not be used (${cause})`;
  if (run.sent) {
    return now - (run.unseenSince ?? now) < OUTAGE_MS
      ? undefined
      : lost(`${text}, so nobody knows how far this run got.`).end;
  }
  if (run.stopRequested) return failure("interrupted", stopped("stopped"), { neverStarted: true });
  if (now - run.since < CONNECT_MS) return undefined;
  return failure("error", `${text}, so the worker ${run.worker} was not asked.`, { neverStarted: true });
}
