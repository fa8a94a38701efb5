import type { Sql } from "./sql.ts";

export interface WaitingReport {
  id: number;
  jobId: string;
  /** As JSON. */
  report: string;
}

/** Reports that were made while `jobs.yaml` could not be read, and that wait for the bot to record them. */
export function waitingReportTable(sql: Sql) {
  return {
    add: (jobId: string, report: object) =>
      sql.insert("INSERT INTO waitingReports (jobId, report) VALUES (?, ?)", jobId, JSON.stringify(report)),
    oldest: () => sql.get<WaitingReport>("SELECT * FROM waitingReports ORDER BY id LIMIT 1"),
    remove: (id: number) => void sql.run("DELETE FROM waitingReports WHERE id = ?", id),
  };
}
