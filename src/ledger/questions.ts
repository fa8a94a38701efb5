import type { Question } from "../core/incident.ts";
import type { Sql } from "./sql.ts";

export function questionTable(sql: Sql) {
  return {
    of: (jobId: string) => sql.get<Question>("SELECT * FROM questions WHERE jobId = ?", jobId),
    all: () => sql.all<Question>("SELECT * FROM questions"),
    save: (question: Question) => void sql.run("REPLACE INTO questions VALUES (@jobId, @runId, @toldAt)", question),
    close: (jobId: string) => sql.run("DELETE FROM questions WHERE jobId = ?", jobId) > 0,
  };
}
