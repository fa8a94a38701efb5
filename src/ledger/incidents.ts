import type { FailedRun, Incident } from "../core/incident.ts";
import { failure } from "../core/result.ts";
import { type Row, toIncident, toRow } from "./rows.ts";
import type { Sql } from "./sql.ts";

/** The next failure replaces the stand-in. */
function readable(incident: Incident): Incident {
  if (incident.failure) return incident;
  const { jobId, name, openedAt: at } = incident;
  const run = { id: 0, jobId, name, at, startedAt: null, finishedAt: at };
  return {
    ...incident,
    failure: { ...run, ...failure("error", "The record of this failure is damaged.") } as FailedRun,
  };
}

export function incidentTable(sql: Sql) {
  const select = (where: string, ...parameters: unknown[]) =>
    sql
      .all<Row<Incident>>(`SELECT * FROM incidents WHERE ${where}`, ...parameters)
      .map(toIncident)
      .map(readable);
  return {
    get: (id: number): Incident | undefined => select("id = ?", id)[0],
    openOf: (jobId: string): Incident | undefined => select("closedAt IS NULL AND jobId = ?", jobId)[0],
    allOpen: () => select("closedAt IS NULL"),

    /** How many of a job's incidents opened between two times and were told to the owner. */
    toldBetween: (jobId: string, from: number, to: number) =>
      sql.get<{ count: number }>(
        "SELECT count(*) AS count FROM incidents WHERE jobId = ? AND openedAt BETWEEN ? AND ? AND toldAt IS NOT NULL",
        jobId,
        from,
        to,
      )?.count ?? 0,

    /** A new incident, with its first failure not yet counted. */
    open(jobId: string, name: string, failure: FailedRun): Incident {
      const [row] = sql.all<Row<Incident>>(
        `INSERT INTO incidents (jobId, name, openedAt, failureStreak, unstable, passing, failure)
         VALUES (?, ?, ?, 0, 0, 0, ?) RETURNING *`,
        jobId,
        name,
        failure.at,
        JSON.stringify(failure),
      );
      return toIncident(row as Row<Incident>);
    },

    save(incident: Incident): void {
      sql.run(
        `UPDATE incidents SET closedAt = @closedAt, failureStreak = @failureStreak, toldAt = @toldAt,
           unstable = @unstable, passing = @passing, acknowledgedBy = @acknowledgedBy, ranAgainBy = @ranAgainBy,
           failure = @failure
         WHERE id = @id`,
        toRow(incident),
      );
    },
  };
}
