import { AWAY_FROM, SEEN_AT } from "../ledger/keys.ts";
import { SHORTEST_ABSENCE_MS } from "../ledger/tallies.ts";
import { MINUTE_MS } from "../time/units.ts";
import type { Core } from "./core.ts";

/**
 * Records that a real owner wrote or pressed something in a chat, which is how `/away` knows of their absences.
 * Programs (the CLI, HTTP, the library) are not the owner and must not call this. It never throws.
 */
export function noteOwnerPresent(core: Core): void {
  const { keys, tallies } = core.ledger;
  const now = core.clock.now();
  try {
    const seenAt = Number(keys.get(SEEN_AT, now) ?? 0);
    // Once a minute is exact enough, and spares most commands a write to the disk.
    if (now - seenAt < MINUTE_MS) return;
    core.ledger.write(() => {
      const wasAway = now - seenAt >= SHORTEST_ABSENCE_MS;
      if (wasAway || keys.get(AWAY_FROM, now) === undefined) keys.set(AWAY_FROM, `${seenAt}`);
      tallies.ownerSeen(wasAway);
      keys.set(SEEN_AT, `${now}`);
    });
  } catch {
    // The owner's command matters more than this note, and the engine itself reports a full or locked ledger.
  }
}
