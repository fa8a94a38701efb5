import type { Hold } from "../core/waiting.ts";
import type { Sql } from "./sql.ts";

export function holdTable(sql: Sql) {
  return {
    active: (now: number) => sql.all<Hold>("SELECT * FROM holds WHERE until > ?", now),
    save: (hold: Hold) => void sql.run("REPLACE INTO holds VALUES (@address, @kind, @since, @until)", hold),
    remove: ({ address, kind }: Hold) =>
      void sql.run("DELETE FROM holds WHERE address = ? AND kind = ?", address, kind),
  };
}
