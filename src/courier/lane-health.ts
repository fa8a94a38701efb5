import type { Attempt } from "../core/adapter.ts";
import { laneBackoffMs } from "../core/backoff.ts";
import type { Channel } from "../core/catalog.ts";
import type { Lane } from "../core/delivery.ts";
import type { Core } from "../engine/core.ts";
import { postNotice, workingChannels } from "../engine/outbox.ts";
import { parkedNotice } from "../pages/messages/notices.ts";
import { MINUTE_MS } from "../time/units.ts";

const PARKED_MS = 15 * MINUTE_MS;

export type Setback = Extract<Attempt, { kind: "throttled" | "unavailable" | "uncertain" | "misconfigured" }>;

/** Makes an address wait, for as long as the platform's answer calls for. */
export function blockLane(core: Core, channel: Channel, setback: Setback): void {
  const { lanes } = core.ledger;
  const now = core.clock.now();
  const before = lanes.at(channel.address);
  const failures = (before?.failures ?? 0) + 1;
  const { state, reason, waitMs } = consequenceOf(setback, failures);
  const told = before?.told || (state === "parked" && tellElsewhere(core, channel, reason));
  const since = before?.since ?? now;
  lanes.save({ address: channel.address, state, reason, since, failures, triedAt: now, nextTryAt: now + waitMs, told });
  if (state !== "throttled" && reason !== before?.reason) core.log("warn", `Cannot post to ${channel.name}: ${reason}`);
}

export function clearLane(core: Core, channel: Channel): void {
  const before = core.ledger.lanes.at(channel.address);
  if (!before) return;
  core.ledger.lanes.clear(channel.address);
  if (before.state !== "throttled") core.log("info", `Posting to ${channel.name} again.`);
}

function consequenceOf(setback: Setback, failures: number): Pick<Lane, "state" | "reason"> & { waitMs: number } {
  if (setback.kind === "misconfigured") return { state: "parked", reason: setback.reason, waitMs: PARKED_MS };
  if (setback.kind !== "throttled") return { state: "down", reason: setback.reason, waitMs: laneBackoffMs(failures) };
  // The clock counts whole milliseconds, so one more makes sure that the retry is never early.
  const waitMs = setback.waitMs ? Math.ceil(setback.waitMs) + 1 : laneBackoffMs(failures);
  return { state: "throttled", reason: "Waiting out a rate limit.", waitMs };
}

/** Prefers another platform, as a bad token breaks every chat of this one. */
function tellElsewhere(core: Core, broken: Channel, reason: string): boolean {
  const others = workingChannels(core).filter(({ address }) => address !== broken.address);
  const other = others.find(({ platform }) => platform !== broken.platform) ?? others[0];
  if (other) postNotice(core, parkedNotice(broken.name, reason), [other]);
  return other !== undefined;
}
