import { FOREVER } from "../time/units.ts";
import type { Sql } from "./sql.ts";

/** Set until a job's first run after a restore, whose news the bot that made the backup may have posted already. */
export const restoredKey = (jobId: string) => `restored:${jobId}`;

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
  `REPLACE INTO keys SELECT '${restoredKey("")}' || jobId, '', ${FOREVER} FROM plans WHERE removedAt IS NULL`,
];

/**
 * The bot that made a backup went on working after it, so whatever was due or under way then has probably been done.
 * Returns the one-time jobs that will therefore not run.
 */
export function carryOnAfterRestore(sql: Sql, now: number): string[] {
  const skipped = sql.all<{ jobId: string }>(`SELECT jobId FROM plans WHERE ${ONE_TIME_AND_PAST}`, { now });
  for (const change of CHANGES) sql.run(change, { now });
  return skipped.map(({ jobId }) => jobId);
}
