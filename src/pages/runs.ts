import type { Block, Page } from "../core/page.ts";
import { durationOf, type MissedReason, type Run } from "../core/run.ts";
import { plural } from "../text/text.ts";
import { formatDuration } from "../time/duration.ts";
import { deliveryStatusesOf, summarizeDeliveries } from "./delivery-status.ts";
import { cut, dotted, framed, gistOf } from "./frame.ts";
import { notes } from "./messages/result.ts";
import { iconOf, type LocalNow, timeOf, windowOf } from "./outcome.ts";
import { type PageNumber, pagingOf, runButton, sliced } from "./paging.ts";
import type { Snapshot } from "./snapshot.ts";

const RUNS_PER_PAGE = 10;

const WHY_MISSED: Record<MissedReason, string> = {
  away: "the bot was not running",
  overlap: "the last run was not over",
  coalesced: "too many checks were deferred",
  "needs-input": "it was waiting for an answer",
  removed: "the job was removed",
  paused: "the job was paused before it started",
  "no-place": "other jobs held every place until it was too late",
};

/** "3 slots, 09:00 to 11:00: the bot was not running" */
export function describeMissed({ slots, slot, lastSlot, missedBecause }: Run, moment: LocalNow): string {
  const span = slots > 1 ? `${plural(slots, "slot")}, ${timeOf(slot, moment)} to` : "due";
  return `${span} ${timeOf(lastSlot, moment)}${missedBecause ? `: ${WHY_MISSED[missedBecause]}` : ""}`;
}

/** A run in one line, with what it said beneath it. */
export function runLines(snapshot: Snapshot, runId: number): Block[] {
  const run = snapshot.ledger.runStart(runId);
  if (!run) return [];
  const { id, status, finishedAt } = run;
  const start = `${iconOf(run)} ${timeOf(run.startedAt ?? run.slot, snapshot)}`;
  if (status === "missed") return [{ line: dotted(start, status, `#${id}`) }, { note: describeMissed(run, snapshot) }];
  const statuses = deliveryStatusesOf(snapshot, id);
  const posted = run.silent && statuses.length === 0 ? "quiet" : summarizeDeliveries(statuses);
  const took = durationOf(run) > 0 && formatDuration(durationOf(run));
  const merged = status === "deferred" && run.slots > 1 && `${run.slots} checks merged so far`;
  return [
    { line: dotted(start, status !== "ok" && status, took, finishedAt !== null && posted, `#${id}`) },
    ...notes(
      dotted(merged, windowOf(run, snapshot), gistOf(snapshot, run, 60)),
      run.evidence.warning && `Warning: ${cut(snapshot, run.evidence.warning, 60)}`,
    ),
  ];
}

/** A job's history, newest first. */
export function runsPage(snapshot: Snapshot, jobId: string, pageNumber: PageNumber = "all"): Page {
  return framed(snapshot, (view) => {
    const runIds = view.ledger.runIdsOf(jobId, -1);
    const paging = pagingOf(runIds.length, RUNS_PER_PAGE, pageNumber, `runs ${jobId} page`);
    const shown = sliced(runIds, paging);
    const lines = [...shown.flatMap((id) => runLines(view, id)), ...notes(paging.position)];
    return {
      title: `🧾 Runs of ${cut(view, view.catalog.jobs.get(jobId)?.name ?? jobId, 80)}`,
      blocks: runIds.length > 0 ? lines : [{ line: "It has not run yet." }],
      buttons: paging.buttons(shown.map(runButton), 5),
    };
  });
}
