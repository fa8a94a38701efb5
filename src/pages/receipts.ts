import { UserError } from "../model/errors.ts";
import { durationOf, type MissedReason, type Run } from "../model/run.ts";
import type { Snapshot } from "./snapshot.ts";
import { isFailing, type Standing, standingsOf } from "./standing.ts";

/** A run as JSON. Times are UTC ISO strings. */
export interface Receipt {
  runId: number;
  jobId: string;
  name: string;
  status: Run["status"];
  slot: string;
  /** When it finished. */
  at: string | null;
  durationMs: number;
  title: string | null;
  text: string;
  silent: boolean;
  /** How many slots it stands for. */
  coalesced: number;
  missed?: { count: number; lastSlot: string; reason: MissedReason | null };
  /** Every channel has it. */
  delivered: boolean;
  /** Some channel is failing now. */
  deliveryFailed: boolean;
  deliveries: (Omit<Standing, "nextTryAt"> & { nextTryAt?: string })[];
}

export const isoOf = (at: number) => new Date(at).toISOString();
export const isoOrNull = (at: number | null | undefined) => (typeof at === "number" ? isoOf(at) : null);

/** Throws a UserError that says whether the run is unknown or damaged. */
export function findRun({ ledger }: Snapshot, runId: number): Run {
  const run = ledger
    .reporting(() => {
      throw new UserError(`The record of run ${runId} is damaged and could not be read.`);
    })
    .run(runId);
  if (!run) throw new UserError(`There is no run ${runId}. It may have been pruned from the history.`);
  return run;
}

export function receiptOf(snapshot: Snapshot, runId: number): Receipt {
  return receiptFor(snapshot, findRun(snapshot, runId));
}

/** Newest first. A snapshot whose ledger is `reporting` hears of the records that cannot be read. */
export function receiptsOf(snapshot: Snapshot, jobId: string, limit = -1): Receipt[] {
  const runIds = snapshot.ledger.runsOf(jobId, limit).map(({ id }) => id);
  return receiptsFor(snapshot, runIds);
}

export function pendingReceipts(snapshot: Snapshot): Receipt[] {
  return receiptsFor(snapshot, snapshot.ledger.undeliveredRunIds({ offset: 0, limit: -1 }));
}

function receiptsFor(snapshot: Snapshot, runIds: number[]): Receipt[] {
  return runIds.flatMap((id) => snapshot.ledger.run(id) ?? []).map((run) => receiptFor(snapshot, run));
}

function receiptFor(snapshot: Snapshot, run: Run): Receipt {
  const { mask, ledger } = snapshot;
  let isWhole = true;
  const watching = ledger.reporting(() => {
    isWhole = false;
  });
  const standings = standingsOf({ ...snapshot, ledger: watching }, run.id);
  return {
    runId: run.id,
    jobId: run.jobId,
    name: mask(run.name),
    status: run.status,
    slot: isoOf(run.slot),
    at: isoOrNull(run.finishedAt),
    durationMs: durationOf(run),
    title: run.title && mask(run.title),
    text: mask(run.text),
    silent: run.silent,
    coalesced: run.slots,
    ...(run.status === "missed" && {
      missed: { count: run.slots, lastSlot: isoOf(run.lastSlot), reason: run.missedBecause },
    }),
    delivered: isWhole && standings.length > 0 && standings.every(({ state }) => state === "delivered"),
    deliveryFailed: standings.some(isFailing),
    deliveries: standings.map(({ reason, nextTryAt, ...standing }) => ({
      ...standing,
      ...(reason && { reason: mask(reason) }),
      ...(nextTryAt !== undefined && { nextTryAt: isoOf(nextTryAt) }),
    })),
  };
}
