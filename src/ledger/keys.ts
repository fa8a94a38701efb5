import { FOREVER } from "../time/units.ts";
import type { Sql } from "./sql.ts";

/** Names this ledger among others that share a Redis. */
export const LEDGER_ID = "ledger-id";
/** When an owner last wrote or pressed something in a chat. */
export const SEEN_AT = "seen-at";
/** When the last absence began from which the owner has come back. Zero if they had never been seen before it. */
export const AWAY_FROM = "away-from";
/** The target of a chat whose id changed. */
export const movedKey = (address: string) => `moved:${address}`;

/** Small facts, most of which expire: what was already acted on, pairing codes, questions to confirm. */
export function keyTable(sql: Sql) {
  return {
    get: (key: string, now: number) =>
      sql.value<string>("SELECT value FROM keys WHERE key = ? AND expiresAt > ?", key, now),
    set: (key: string, value: string, expiresAt = FOREVER) =>
      void sql.run("REPLACE INTO keys VALUES (?, ?, ?)", key, value, expiresAt),
    startingWith: (prefix: string, now: number) =>
      sql.all<{ key: string; value: string; expiresAt: number }>(
        "SELECT * FROM keys WHERE key >= ? AND key < ? AND expiresAt > ?",
        prefix,
        `${prefix}\uffff`,
        now,
      ),
    remove: (key: string) => void sql.run("DELETE FROM keys WHERE key = ?", key),
  };
}
