import { setMaxListeners } from "node:events";
import type { Adapter } from "../core/adapter.ts";
import { type Core, RETRY_TROUBLE_MS, type Stage, soonest } from "../engine/core.ts";
import { sleep } from "../time/clock.ts";
import { editAlert } from "./edit.ts";
import { blockLane } from "./lane-health.ts";
import { nextWork, type Work } from "./next-work.ts";
import { createPacer } from "./pacer.ts";
import { sendPart, targetOf } from "./send.ts";

/** The adapter of a platform, loaded when it is first needed. */
export type AdapterSource = (platform: string) => Promise<Adapter>;

/** Carries deliveries to their addresses: one attempt at a time for each address, and all addresses at once. */
export function createCourier(core: Core, adapterOf: AdapterSource, closed: AbortSignal, onIdle: () => void) {
  const { ledger, clock } = core;
  const pace = createPacer(clock);
  const busy = new Map<string, Promise<void>>();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  let recovered = false;

  /** A restart is often the cure for a broken channel, so each is tried again at once. */
  function recover(): void {
    if (recovered) return;
    ledger.write(() => {
      ledger.deliveries.recover("whileaway ended while this was being sent.");
      ledger.lanes.retry(null);
    });
    recovered = true;
  }

  /** A lane that is down is asked a harmless question first, since each try of the message might arrive. */
  async function stillDown(adapter: Adapter, { channel, delivery }: Work): Promise<boolean> {
    if (ledger.lanes.at(channel.address)?.state !== "down") return false;
    const reason = await adapter.probe?.(targetOf(core, channel));
    if (reason === undefined || closed.aborted) return closed.aborted;
    ledger.write(() => {
      ledger.deliveries.countTry(delivery.id);
      blockLane(core, channel, { kind: "unavailable", reason: core.mask(reason) });
    });
    return true;
  }

  async function serve(planned: Work): Promise<void> {
    const { channel } = planned;
    const adapter = await adapterOf(channel.platform);
    if (await stillDown(adapter, planned)) return;
    if (planned.action === "send" || adapter.edit)
      await pace(adapter.limits?.(targetOf(core, channel)) ?? [], stopping.signal);
    if (stopping.signal.aborted) return;
    // Much can change during those waits.
    const work = nextWork(core, channel.address, clock.now());
    if ("action" in work) await (work.action === "send" ? sendPart : editAlert)(core, adapter, work, closed);
  }

  function occupy(address: string, work: Work): void {
    const served = serve(work).catch((error) => {
      core.trouble(error);
      return sleep(clock, RETRY_TROUBLE_MS, stopping.signal);
    });
    const released = served.then(() => {
      busy.delete(address);
      onIdle();
    });
    busy.set(address, released);
  }

  const step: Stage = (now) => {
    recover();
    let nextAt: number | undefined;
    for (const address of ledger.queue.addresses()) {
      if (busy.has(address) || stopping.signal.aborted) continue;
      const work = nextWork(core, address, now);
      if ("action" in work) occupy(address, work);
      else nextAt = soonest(nextAt, work.until);
    }
    return nextAt;
  };

  return {
    step,
    /** Resolves when the attempts that are under way have ended. */
    settled: () => Promise.all(busy.values()),
    /** No further attempt begins. */
    stop: () => stopping.abort(),

    /** For a passing command: sends what may go to an address until `done`, or until a try fails. */
    async flush(address: string, done: () => boolean): Promise<void> {
      recover();
      while (!done()) {
        const work = nextWork(core, address, clock.now());
        if (!("action" in work)) return;
        await serve(work);
        if (ledger.lanes.at(address)) return;
      }
    },
  };
}
