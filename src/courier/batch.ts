import type { Adapter } from "../core/adapter.ts";
import type { Delivery } from "../core/delivery.ts";
import type { Core } from "../engine/core.ts";
import { MINUTE_MS } from "../time/units.ts";
import type { Work } from "./next-work.ts";

const MAX_SEPARATE_ALERTS = 5;
const MAX_SEPARATE_RESULTS = 10;
const DIGEST_AFTER_MS = MINUTE_MS;
const MAX_TOGETHER = 2000;
/** Half of what Discord takes in a file. */
const DIGEST_FILE_BYTES = 5_000_000;
/** About one ntfy message. */
const INLINE_DIGEST_BYTES = 3400;
const BYTES_PER_ENTRY = 24;

/** The deliveries that go as one message with this one, itself first. */
export function batchFor(core: Core, adapter: Adapter, { delivery, lane }: Work): Delivery[] {
  const { queue, runs } = core.ledger;
  const now = core.clock.now();
  const ifEnough = (found: Delivery[], most: number) => found.length > most && found[0]?.id === delivery.id;

  if (delivery.kind === "alert" || delivery.kind === "recovery") {
    // A recovery that brings its run's text needs a message of its own.
    const brief = ({ kind, runId }: Delivery) => kind === "alert" || runId === null || runs.get(runId)?.silent;
    const alike = queue.alike(lane, delivery, now, MAX_TOGETHER).filter(brief);
    return ifEnough(alike, MAX_SEPARATE_ALERTS) ? alike : [delivery];
  }
  if (delivery.kind !== "result" || adapter.anyLength || delivery.createdAt > now - DIGEST_AFTER_MS) return [delivery];

  const waiting = queue.alike(lane, delivery, now - DIGEST_AFTER_MS, adapter.attaches ? MAX_TOGETHER : 200);
  if (!ifEnough(waiting, MAX_SEPARATE_RESULTS)) return [delivery];
  let room = adapter.attaches ? DIGEST_FILE_BYTES : INLINE_DIGEST_BYTES;
  return waiting.filter(({ bytes }, index) => {
    room -= BYTES_PER_ENTRY + bytes;
    return room >= 0 || index === 0;
  });
}
