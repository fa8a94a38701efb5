import { type Channel, channelsOf } from "../core/catalog.ts";
import type { StoredJob } from "../core/job.ts";
import type { Run } from "../core/run.ts";
import { afterOccurrence, afterTelling, type Occurrence, tellAt, type Warning } from "../core/warning.ts";
import { warningMessage } from "../pages/messages/result.ts";
import { type Core, localNow } from "./core.ts";
import { postFor } from "./outbox.ts";

/**
 * Records one more case of a warning. Returns true when the owner is to be told now, at these channels. The caller
 * then posts the message in the same transaction, which lets it name several jobs in one.
 */
export function raiseWarning(
  { ledger }: Core,
  occurrence: Occurrence,
  channels: readonly Channel[],
  now: number,
): boolean {
  const warning = afterOccurrence(ledger.warnings.of(occurrence.jobId, occurrence.kind), occurrence, now);
  const isNews = (tellAt(warning) ?? Infinity) <= now;
  ledger.warnings.save(isNews ? afterTelling(warning, addressesOf(channels), now) : warning);
  return isNews;
}

const addressesOf = (channels: readonly Channel[]) => channels.map(({ address }) => address);

/** Raises or ends the job's warning with a finished run. Returns true when the run's warning is to be told now. */
export function trackWarning(core: Core, job: StoredJob, run: Run, now: number): boolean {
  const text = run.status === "ok" ? run.evidence.warning : undefined;
  if (!text) {
    core.ledger.warnings.end(job.id, "run", now);
    return false;
  }
  const occurrence = {
    jobId: job.id,
    kind: "run",
    name: run.name,
    text,
    wholeText: run.stderr,
    runId: run.id,
  } as const;
  return raiseWarning(core, occurrence, channelsOf(core.catalog(), job), now);
}

/** Tells of a run's warning apart from its result, which has been posted in some other message or not at all. */
export function postWarning(core: Core, job: StoredJob, run: Run, wanted?: (channel: Channel) => boolean): void {
  const moment = localNow(core);
  const page = warningMessage({ ...run, silent: true }, moment);
  postFor(core, job, { kind: "notice", page, createdAt: moment.now }, wanted);
}

/**
 * Tells a run's warning that had to wait because the job had posted another that day, and tells the channels that the
 * job has gained. Returns when the warning next needs a look.
 */
export function followUpWarning(core: Core, warning: Warning, now: number): number | undefined {
  const { runs, warnings } = core.ledger;
  const job = core.catalog().jobs.get(warning.jobId);
  const dueAt = tellAt(warning);
  if (!job || (dueAt ?? now) > now) return job && dueAt;
  const toldTo = dueAt === undefined ? warning.toldTo : [];
  const untold = addressesOf(channelsOf(core.catalog(), job)).filter((address) => !toldTo.includes(address));
  const run = untold.length > 0 && runs.get(warning.runId ?? 0);
  if (!run) return undefined;
  warnings.save(
    dueAt === undefined ? { ...warning, toldTo: [...toldTo, ...untold] } : afterTelling(warning, untold, now),
  );
  postWarning(core, job, run, ({ address }) => untold.includes(address));
  return undefined;
}
