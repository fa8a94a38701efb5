import { FAILURES } from "../core/result.ts";
import { DAY_MS, FOREVER, HOUR_MS } from "../time/units.ts";
import { AWAY_FROM, SEEN_AT } from "./keys.ts";
import type { Sql } from "./sql.ts";

/** How long a removed job's history, old notices and the hourly tallies stay. */
const RETENTION_MS = 30 * DAY_MS;

const newest = (status: string) =>
  `coalesce((SELECT max(id) FROM runs WHERE jobId = @jobId AND status = '${status}'), 0)`;

const PRUNE = `DELETE FROM runs INDEXED BY runs_prunable
  WHERE jobId = @jobId AND undelivered = 0 AND finishedAt IS NOT NULL
    AND id <= (SELECT id FROM runs WHERE jobId = @jobId ORDER BY id DESC LIMIT 1 OFFSET @keep + 0)
    AND id NOT IN (${newest("ok")}, max(${FAILURES.map(newest).join(", ")}))
    AND id NOT IN (SELECT runId FROM questions WHERE jobId = @jobId)`;

const LONG_REMOVED = "jobId IN (SELECT jobId FROM plans WHERE removedAt < @before)";

const SWEEPS = [
  `DELETE FROM runs WHERE ${LONG_REMOVED} AND undelivered = 0 AND finishedAt IS NOT NULL`,
  // The questions of scripts and agents, whose ids start with "#", belong to no job that could be pruned or removed.
  `DELETE FROM runs WHERE jobId GLOB '#*' AND finishedAt < @before - ${RETENTION_MS} AND undelivered = 0
     AND jobId NOT IN (SELECT jobId FROM questions)`,
  `DELETE FROM memories WHERE ${LONG_REMOVED}`,
  `DELETE FROM warnings WHERE ${LONG_REMOVED}`,
  `DELETE FROM urlKeys WHERE ${LONG_REMOVED}`,
  `DELETE FROM usage WHERE ${LONG_REMOVED}`,
  `DELETE FROM tallies WHERE hour >= 0 AND hour < @before / ${HOUR_MS} - 1`,
  `DELETE FROM trends WHERE ${LONG_REMOVED}`,
  // Many removed jobs can have millions of points, so each sweep takes only as many as it can delete quickly.
  `DELETE FROM points WHERE (jobId, level, bucket) IN
     (SELECT jobId, level, bucket FROM points WHERE ${LONG_REMOVED} LIMIT 20000)`,
  `DELETE FROM plans WHERE removedAt < @before AND NOT EXISTS (SELECT 1 FROM runs WHERE jobId = plans.jobId)
     AND NOT EXISTS (SELECT 1 FROM points WHERE jobId = plans.jobId)`,
  `DELETE FROM deliveries WHERE runId IS NULL AND settledAt < @before
     AND NOT EXISTS (SELECT 1 FROM incidents WHERE id = incidentId AND closedAt IS NULL)`,
  `DELETE FROM incidents WHERE closedAt < @before
     AND NOT EXISTS (SELECT 1 FROM deliveries WHERE incidentId = incidents.id)`,
  "DELETE FROM definitions WHERE fingerprint NOT IN (SELECT definition FROM runs)",
  "DELETE FROM holds WHERE until <= @now",
  "DELETE FROM keys WHERE expiresAt <= @now",
];

const REWINDS = [
  "UPDATE lanes SET nextTryAt = @now + nextTryAt - triedAt, triedAt = @now, since = min(since, @now) WHERE triedAt > @now",
  `UPDATE holds SET until = iif(until = ${FOREVER}, until, @now + until - since), since = @now WHERE since > @now`,
  `UPDATE deliveries SET createdAt = min(createdAt, @now), nextTryAt = min(nextTryAt, @now + ${HOUR_MS})
     WHERE settledAt IS NULL AND (createdAt > @now OR nextTryAt > @now + ${HOUR_MS})`,
  `UPDATE deliveries SET editedAt = @now, editDueAt = min(editDueAt, @now) WHERE editedAt > @now
     AND incidentId IN (SELECT id FROM incidents WHERE closedAt IS NULL)`,
  "UPDATE incidents SET toldAt = @now, alertedAt = min(alertedAt, @now) WHERE closedAt IS NULL AND toldAt > @now",
  `UPDATE warnings SET since = min(since, @now), lastAt = min(lastAt, @now), toldAt = min(toldAt, @now)
     WHERE lastAt > @now OR toldAt > @now`,
  `UPDATE incidents SET failure = json_set(failure, '$.at', @now)
     WHERE closedAt IS NULL AND json_valid(failure) AND failure ->> 'at' > @now`,
  `UPDATE keys SET value = CAST(@now AS INTEGER)
     WHERE key IN ('${SEEN_AT}', '${AWAY_FROM}') AND CAST(value AS INTEGER) > @now`,
  "UPDATE questions SET toldAt = @now WHERE toldAt > @now",
];

/** Removes old records, and corrects stored times after the clock was set back. */
export function historyOf(sql: Sql) {
  return {
    /** Keeps a job's newest runs, its last success and failure, its open question, and all that is undelivered. */
    prune: (jobId: string, keep: number) => void sql.run(PRUNE, { jobId, keep }),

    sweep(now: number): void {
      for (const sweep of SWEEPS) sql.run(sweep, { now, before: now - RETENTION_MS });
    },

    /** Moves times that now lie in the future back, so that no wait lasts longer than it was meant to. */
    rewind(now: number): void {
      for (const rewind of REWINDS) sql.run(rewind, { now });
    },
  };
}
