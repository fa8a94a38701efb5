import type { Redis } from "ioredis";
import type { Result } from "../core/result.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../time/units.ts";
import { PREFIX } from "./redis.ts";

/**
 * Where a remote run stands. BullMQ carries the order, but only the worker that moves its ticket from `offered`
 * to `taken` may start it, so a run starts once at most, and never after it was withdrawn.
 *
 * offered ─► taken ─► (stopping) ─► done
 *    └─────────── withdrawn ─────────┘      abandoned: the bot gave up, and the run must end
 */
export interface Ticket {
  state: "offered" | "taken" | "stopping" | "done" | "abandoned";
  /** The process that offers or runs it; or, when it is done, its result as JSON. */
  detail: string;
}

const TICKET_LIFE_MS = 30 * DAY_MS;
const ABANDONED_LIFE_MS = HOUR_MS;
/** Whoever is present says so each second. */
const PRESENCE_MS = 3 * SECOND_MS;

const SWAP = `if (redis.call("GET", KEYS[1]) or "") ~= ARGV[1] then return 0 end
redis.call("SET", KEYS[1], ARGV[2], "PX", ARGV[3]) return 1`;

const FINISH = `if redis.call("GET", KEYS[1]) == "abandoned " then return redis.call("DEL", KEYS[1]) end
redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])`;

const FORGET = `local state = string.match(redis.call("GET", KEYS[1]) or "", "^%a*")
if state == "done" or state == "offered" then return redis.call("DEL", KEYS[1]) end
redis.call("SET", KEYS[1], "abandoned ", "PX", ARGV[1])`;

/** The channel on which workers announce the id of each run that is done. */
export const DONE_CHANNEL = `${PREFIX}:done`;

const ticketKey = (id: string) => `${PREFIX}:_run:${id}`;
const presenceKey = (who: string) => `${PREFIX}:_present:${who}`;
const written = ({ state, detail }: Ticket) => `${state} ${detail}`;

function parseTicket(text: string | null): Ticket | undefined {
  const [start, state] = /^(offered|taken|stopping|done|abandoned) /.exec(text ?? "") ?? [];
  return text && start ? { state: state as Ticket["state"], detail: text.slice(start.length) } : undefined;
}

export const done = (result: Result): Ticket => ({ state: "done", detail: JSON.stringify(result) });

export type Board = ReturnType<typeof createBoard>;

/** All that the bot and its workers keep in Redis beside the queue. Every key expires. */
export function createBoard(redis: Redis) {
  const values = async (keys: string[]) => (keys.length > 0 ? redis.mget(keys) : []);
  return {
    read: async (ids: string[]) => (await values(ids.map(ticketKey))).map(parseTicket),

    write: (id: string, ticket: Ticket) => redis.set(ticketKey(id), written(ticket), "PX", TICKET_LIFE_MS),

    /** Says whether the ticket was still `from`. */
    swap: async (id: string, from: Ticket | undefined, to: Ticket) =>
      (await redis.eval(SWAP, 1, ticketKey(id), from ? written(from) : "", written(to), TICKET_LIFE_MS)) === 1,

    async finish(id: string, result: Result): Promise<void> {
      await redis.eval(FINISH, 1, ticketKey(id), written(done(result)), TICKET_LIFE_MS);
      // It only spares the bot the wait for its next look.
      redis.publish(DONE_CHANNEL, id).catch(() => {});
    },

    /** Removes a ticket, or marks it abandoned when a worker may still be at it. */
    forget: (id: string) => redis.eval(FORGET, 1, ticketKey(id), ABANDONED_LIFE_MS),

    /** `who` is a process, or the name of a worker. */
    showPresence: (who: string) => redis.set(presenceKey(who), "", "PX", PRESENCE_MS),

    async present(candidates: Iterable<string>): Promise<Set<string>> {
      const distinct = [...new Set(candidates)];
      const found = await values(distinct.map(presenceKey));
      return new Set(distinct.filter((_, index) => found[index] !== null));
    },
  };
}
