import { FOREVER, SECOND_MS } from "../time/units.ts";
import type { Sql } from "./sql.ts";

/** Set until a job's first run after a restore, whose news the bot that made the backup may have posted already. */
export const restoredKey = (jobId: string) => `restored:${jobId}`;

const LEAST_GAP = 1000;
const ONE_TIME_AND_PAST = "scheduleKey LIKE 'once %' AND dueAt <= @now";

const CHANGES = [
  // These runs have long since ended, so calling them interrupted would be a false alarm.
  `UPDATE runs SET status = 'missed', missedBecause = 'restored', finishedAt = @now, process = NULL, processGroup = NULL,
     ticket = NULL, input = NULL WHERE finishedAt IS NULL`,
  "DELETE FROM starts",
  `UPDATE plans SET spent = json_array(json_array(nextSlot, nextSlot)), nextSlot = NULL, plannedAt = @now
     WHERE ${ONE_TIME_AND_PAST}`,
  // A pause that ends now passes over the slots since the backup, which were not missed: we only lack their records.
  "UPDATE plans SET pausedUntil = @now WHERE nextSlot <= @now AND pausedUntil < @now AND scheduleKey NOT LIKE 'boot %'",
  `UPDATE deliveries SET uncertainTries = max(uncertainTries, 1),
     message = iif(json_valid(message), json_set(message, '$.mayRepeat', json('true')), message) WHERE settledAt IS NULL`,
  "UPDATE incidents SET toldAt = @now WHERE closedAt IS NULL AND toldAt IS NOT NULL",
  "UPDATE questions SET toldAt = @now",
  "DELETE FROM lanes",
  // Each of these acts once, and may have done so since: a confirmation, a chain's extra round, a pairing code.
  "DELETE FROM keys WHERE key GLOB 'confirm:*' OR key GLOB 'once-more:*' OR key = 'pairing-code'",
  `REPLACE INTO keys SELECT '${restoredKey("")}' || jobId, '', ${FOREVER} FROM plans WHERE removedAt IS NULL`,
];

/** What was under way at the backup. Only the owner can know how each ended. */
export interface Unsettled {
  /** One-time jobs that were due between the backup and now. They will not run. */
  skipped: string[];
  /** Jobs whose run was queued or going on. Neither it nor the later steps of its chain will run. */
  cutOff: string[];
  /** Jobs that wait for an answer. */
  asking: string[];
  /** Named incidents that were open. Only a result with the same name closes one. */
  incidents: string[];
}

/** The bot that made a backup went on working after it, so whatever was due or under way then has probably been done. */
export function carryOnAfterRestore(sql: Sql, takenAt: number, now: number): Unsettled {
  const unsettled = {
    skipped: sql.column<string>(`SELECT jobId FROM plans WHERE ${ONE_TIME_AND_PAST}`, { now }),
    cutOff: sql.column<string>("SELECT DISTINCT jobId FROM runs WHERE finishedAt IS NULL"),
    asking: sql.column<string>("SELECT jobId FROM questions"),
    incidents: sql.column<string>("SELECT name FROM incidents WHERE closedAt IS NULL AND subject != ''"),
  };
  for (const change of CHANGES) sql.run(change, { now });
  skipUsedNumbers(sql, now - takenAt);
  return unsettled;
}

/**
 * The old bot went on numbering runs and incidents, and its buttons are still in the chat. If a number came again, an
 * old "Yes" would answer a new question. So we skip far more numbers than it is likely to have used.
 */
function skipUsedNumbers(sql: Sql, sinceBackupMs: number): void {
  // One run a second, and on top of that one a minute for each job.
  const perSecond = 1 + (sql.value<number>("SELECT count(*) FROM plans") ?? 0) / 60;
  const gap = BigInt(LEAST_GAP + Math.ceil((Math.max(0, sinceBackupMs) / SECOND_MS) * perSecond));
  for (const table of ["runs", "incidents"]) {
    const hasHadRows = sql.run("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = ?", gap, table) > 0;
    if (!hasHadRows) sql.run("INSERT INTO sqlite_sequence VALUES (?, ?)", table, gap);
  }
}
