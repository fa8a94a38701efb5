import type { Tally } from "../core/run.ts";
import { HOUR_MS } from "../time/units.ts";
import type { Sql } from "./sql.ts";

/** The `hour` of the rows that count from the owner's last action. Other rows count one hour since 1970 each. */
export const SINCE_SEEN = -1;

export interface Usage {
  runs: number;
  tokens: number;
  durationMs: number;
}

/** Counts that outlive pruned runs: for `/away`, and for budgets. */
export function tallyTable(sql: Sql) {
  return {
    add(jobId: string, at: number, { ran = 0, quiet = 0, failed = 0, missed = 0 }: Partial<Tally>): void {
      sql.run(
        `INSERT INTO tallies VALUES
           (@hour, @jobId, @ran, @quiet, @failed, @missed), (${SINCE_SEEN}, @jobId, @ran, @quiet, @failed, @missed)
         ON CONFLICT DO UPDATE SET
           ran = ran + @ran, quiet = quiet + @quiet, failed = failed + @failed, missed = missed + @missed`,
        { hour: Math.floor(at / HOUR_MS), jobId, ran, quiet, failed, missed },
      );
    },

    /** Takes back slots that only a wrong clock had counted as missed. */
    unmiss(jobId: string, at: number, count: number, sinceSeen: boolean): void {
      const hour = Math.floor(at / HOUR_MS);
      const hours = [hour, sinceSeen ? SINCE_SEEN : hour];
      sql.run(
        "UPDATE tallies SET missed = max(0, missed - ?) WHERE hour IN (?, ?) AND jobId = ?",
        count,
        ...hours,
        jobId,
      );
    },

    restart: () => void sql.run(`DELETE FROM tallies WHERE hour = ${SINCE_SEEN}`),

    usageOf: (jobId: string, day: string): Usage =>
      sql.get<Usage>("SELECT runs, tokens, durationMs FROM usage WHERE jobId = ? AND day = ?", jobId, day) ?? {
        runs: 0,
        tokens: 0,
        durationMs: 0,
      },

    use(jobId: string, day: string, { tokens, durationMs }: Omit<Usage, "runs">): void {
      sql.run(
        `INSERT INTO usage VALUES (@jobId, @day, 1, @tokens, @durationMs)
         ON CONFLICT DO UPDATE SET day = @day, runs = (day = @day) * runs + 1,
           tokens = (day = @day) * tokens + @tokens, durationMs = (day = @day) * durationMs + @durationMs`,
        { jobId, day, tokens, durationMs },
      );
    },
  };
}
