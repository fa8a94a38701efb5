// A worker that was only cut off may finish a run that we gave up. The wait for its result is kept in the ledger, so
// that it outlasts a restart, and the end of the `whileaway run` that began it.

import { readJson } from "../core/json.ts";
import type { Run } from "../core/run.ts";
import { type Core, persist, type Stage } from "./core.ts";
import type { Workers } from "./execute-run.ts";
import { oneSlot } from "./records.ts";
import { recordFinished } from "./report.ts";

const PREFIX = "late:";

/** What is needed of the run that was given up, which may itself be pruned by then. */
type Awaited = Pick<Run, "jobId" | "definition" | "slot" | "startedAt">;

/** Call it inside the transaction that finishes the run. */
export function expectLateResult({ ledger, clock }: Core, run: Run, ticket: string, forMs: number): void {
  const { jobId, definition, slot, startedAt } = run;
  const awaited: Awaited = { jobId, definition, slot, startedAt };
  ledger.keys.set(PREFIX + ticket, JSON.stringify(awaited), clock.now() + Math.ceil(forMs));
}

/** Records each late result as a further run of its job. */
export function createLateResults(core: Core, workers: Workers, closed: AbortSignal): Stage {
  const { ledger, clock } = core;
  const watched = new Set<string>();

  async function collect(key: string, awaited: Awaited | undefined, forMs: number): Promise<void> {
    const ticket = key.slice(PREFIX.length);
    const result = await workers.lateResult(ticket, forMs);
    const isNews = result && result.status !== "interrupted" && !result.evidence.neverStarted;
    function record(): void {
      ledger.keys.remove(key);
      const job = awaited && core.catalog().jobs.get(awaited.jobId);
      if (!isNews || !job) return;
      const now = clock.now();
      const asItRan = ledger.runs.storedJobOf(awaited, job);
      recordFinished(core, asItRan, oneSlot(awaited.slot), result, awaited.startedAt ?? now, now);
    }
    await persist(core, record, closed);
    if (!closed.aborted) await workers.forget(ticket);
  }

  return (now) => {
    for (const { key, value, expiresAt } of ledger.keys.startingWith(PREFIX, now)) {
      if (watched.has(key)) continue;
      watched.add(key);
      collect(key, readJson(value), expiresAt - now)
        .catch(core.trouble)
        .finally(() => watched.delete(key));
    }
    return undefined;
  };
}
