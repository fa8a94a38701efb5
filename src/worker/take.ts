import { failure } from "../core/result.ts";
import { SECOND_MS } from "../time/units.ts";
import { type Board, done, type Ticket } from "./board.ts";

/** Long enough for a bot to restart and renew its offers. */
const WAIT_FOR_BOT_MS = 30 * SECOND_MS;
const LAPSED = "The bot was away when a worker got to this run, so it was not started.";

/**
 * Makes the function that says whether a run is this worker's to start, or nothing when it must be asked again.
 * An offer stands only while its bot is present, so neither one that the bot gave up during an outage nor one that
 * Redis restored from an old snapshot can start a run.
 */
export function createTaker(board: Board, mine: Ticket): (id: string) => Promise<boolean | undefined> {
  const absentSince = new Map<string, number>();
  return async (id) => {
    const [ticket] = await board.read([id]);
    // It is ours already when the answer to an earlier try was lost.
    if (ticket?.state !== "offered") return ticket?.detail === mine.detail;
    const bot = ticket.detail;
    if ((await board.present([bot])).has(bot)) {
      absentSince.delete(bot);
      return (await board.swap(id, ticket, mine)) || undefined;
    }
    const since = absentSince.get(bot) ?? performance.now();
    absentSince.set(bot, since);
    if (performance.now() - since < WAIT_FOR_BOT_MS) return undefined;
    return (await board.swap(id, ticket, done(failure("error", LAPSED, { neverStarted: true })))) ? false : undefined;
  };
}
