import type { Lane } from "../core/delivery.ts";
import { type Row, toLane, toRow } from "./rows.ts";
import type { Sql } from "./sql.ts";

export function laneTable(sql: Sql) {
  return {
    at: (address: string): Lane | undefined =>
      sql.all<Row<Lane>>("SELECT * FROM lanes WHERE address = ?", address).map(toLane)[0],

    save(lane: Lane): void {
      sql.run(
        "REPLACE INTO lanes VALUES (@address, @state, @reason, @since, @failures, @triedAt, @nextTryAt, @told)",
        toRow(lane),
      );
    },

    clear: (address: string) => void sql.run("DELETE FROM lanes WHERE address = ?", address),

    /** Ends the wait of a failing lane, or of all. A rate limit is still waited out. */
    retry: (address: string | null) =>
      void sql.run(
        "UPDATE lanes SET nextTryAt = 0 WHERE state != 'throttled' AND address = coalesce(?, address)",
        address,
      ),
  };
}
