import type { Plan } from "../core/plan.ts";
import { type Row, toPlan, toRow } from "./rows.ts";
import type { Sql } from "./sql.ts";

export function planTable(sql: Sql) {
  const select = (where: string, ...parameters: unknown[]) =>
    sql
      .all<Row<Plan>>(`SELECT * FROM plans WHERE ${where}`, ...parameters)
      .map(toPlan)
      .map((plan) => ({ ...plan, spent: plan.spent ?? [] }));
  return {
    of: (jobId: string): Plan | undefined => select("jobId = ?", jobId)[0],
    due: (now: number, limit: number) => select("dueAt <= ? ORDER BY dueAt LIMIT ?", now, limit),
    plannedAfter: (time: number) => sql.column<string>("SELECT jobId FROM plans WHERE plannedAt > ?", time),
    finishedBefore: (time: number) =>
      select("nextSlot IS NULL AND scheduleKey != '' AND plannedAt < ?", time).map(({ jobId }) => jobId),

    keys: () =>
      sql.all<Pick<Plan, "jobId" | "scheduleKey" | "graceMs">>(
        "SELECT jobId, scheduleKey, graceMs FROM plans WHERE removedAt IS NULL",
      ),

    nextDueAt: () => sql.value<number>("SELECT dueAt FROM plans WHERE dueAt IS NOT NULL ORDER BY dueAt LIMIT 1"),

    save(plan: Plan): void {
      sql.run(
        `REPLACE INTO plans VALUES
          (@jobId, @scheduleKey, @nextSlot, @graceMs, @plannedAt, @pausedUntil, @spent, @unbroken, @removedAt,
          @startedAt)`,
        toRow({ startedAt: null, ...plan }),
      );
    },
  };
}
