import { type Cron, countMatches, firstMatch, readCron } from "./cron.ts";
import type { Schedule } from "./schedule.ts";
import { spanAt } from "./wall-clock.ts";

/** The first slot strictly after `after`. An interval counts from `after`. */
export function nextSlot(schedule: Schedule, after: number): number | undefined {
  switch (schedule.kind) {
    case "cron": {
      let slot = Infinity;
      for (const pattern of schedule.patterns) {
        slot = Math.min(slot, firstSlot(readCron(pattern), schedule.zone, Math.floor(after) + 1));
      }
      return slot === Infinity ? undefined : slot;
    }
    case "interval":
      return after + schedule.everyMs;
    case "once":
      return schedule.at > after ? schedule.at : undefined;
    case "reboot":
      return undefined;
  }
}

/** Counts the slot `first` and every later one up to and including `until`, without visiting each. */
export function slotsThrough(schedule: Schedule, first: number, until: number): { count: number; last: number } {
  if (schedule.kind === "interval") {
    const later = Math.floor((until - first) / schedule.everyMs);
    return { count: later + 1, last: first + later * schedule.everyMs };
  }
  let count = 1;
  let last = first;
  if (schedule.kind !== "cron") return { count, last };
  // Only the first slot after a clock change can be irregular. The rest of its span follows the wall clock.
  for (let slot = nextSlot(schedule, last); slot !== undefined && slot <= until; slot = nextSlot(schedule, last)) {
    const { end, offsetMs } = spanAt(slot, schedule.zone);
    count++;
    last = slot;
    // The patterns of one schedule never name the same time, so their counts add up.
    for (const pattern of schedule.patterns) {
      const rest = countMatches(
        readCron(pattern),
        slot + 1 + offsetMs,
        Math.min(end, Math.floor(until) + 1) + offsetMs,
      );
      count += rest.count;
      last = Math.max(last, rest.last - offsetMs);
    }
  }
  return { count, last };
}

/** Up to `count` slots after `after`. */
export function comingSlots(schedule: Schedule, after: number, count: number): number[] {
  const slots: number[] = [];
  while (slots.length < count) {
    const slot = nextSlot(schedule, slots.at(-1) ?? after);
    if (slot === undefined) break;
    slots.push(slot);
  }
  return slots;
}

function firstSlot(cron: Cron, zone: string, earliest: number): number {
  for (let from = earliest; ; ) {
    const { start, end, offsetMs, earlierOffsetMs } = spanAt(from, zone);
    let wall = from + offsetMs;
    if (cron.isFixedTime) {
      // Go on from where the clocks stood before they changed: a skipped time runs at the jump, a repeated one not again.
      const beforeChange = start + earlierOffsetMs;
      wall = from === start ? beforeChange : Math.max(wall, beforeChange);
    }
    const slot = Math.max(from, firstMatch(cron, wall) - offsetMs);
    if (slot < end || slot === Infinity) return slot;
    from = end;
  }
}
