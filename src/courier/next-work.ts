import type { Channel } from "../core/catalog.ts";
import { channelFor, type Delivery } from "../core/delivery.ts";
import { waitOf } from "../core/waiting.ts";
import { type Core, soonest } from "../engine/core.ts";
import type { LaneKey } from "../ledger/queue.ts";
import { MINUTE_MS } from "../time/units.ts";

/** Jobs that fail or recover together do so within moments. Their messages wait this long for each other, to go as one. */
const GATHER_ALERTS_MS = 1500;

export interface Work {
  action: "send" | "edit";
  delivery: Delivery;
  channel: Channel;
  lane: LaneKey;
}

/** What an address should do now, or else when to look again. */
export function nextWork(core: Core, address: string, now: number): Work | { until: number | undefined } {
  const { queue, lanes, holds, deliveries, runs } = core.ledger;
  const blockedUntil = lanes.at(address)?.nextTryAt ?? 0;
  if (blockedUntil > now) return { until: blockedUntil };

  const catalog = core.catalog();
  const lane = { address, named: catalog.channels.some((channel) => channel.address === address) };
  const work = (action: Work["action"], delivery: Delivery | undefined) => {
    const channel = delivery && channelFor(catalog, delivery);
    return delivery && channel ? { action, delivery, channel, lane } : { until: undefined };
  };

  const pressing = queue.first(lane, false, now);
  const holdable = queue.first(lane, true, now);
  const wait = holdable && waitOf(holdable, { holds: holds.active(now), settings: catalog, now });
  const first = holdable && !wait && holdable.id < (pressing?.id ?? Infinity) ? holdable : pressing;
  if (first) {
    const gatheredAt = first.createdAt + GATHER_ALERTS_MS;
    const gathering = first.incidentId !== null && now < gatheredAt && runs.anyActiveSince(first.createdAt - MINUTE_MS);
    return gathering ? { until: gatheredAt } : work("send", first);
  }

  const stale = queue.firstStale(lane);
  if (stale && stale.editDueAt <= now) return work("edit", deliveries.get(stale.id));
  const holdableAt = wait ? wait.until : queue.nextTryAt(lane, true, now);
  return { until: soonest(stale?.editDueAt, queue.nextTryAt(lane, false, now), holdableAt) };
}
