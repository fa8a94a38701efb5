import { UserError } from "../core/errors.ts";
import type { Job } from "../core/job.ts";
import { type AdapterSource, createCourier } from "../courier/courier.ts";
import { requestRun } from "./actions.ts";
import type { Core } from "./core.ts";
import { PULSE_MS } from "./engine.ts";
import type { Workers } from "./execute-run.ts";
import { createRunner } from "./runner.ts";

const NEVER = new AbortController().signal;

/** Runs a job in this process, whether or not a bot is running, and returns the run's id once it is recorded. */
export async function runByHand(core: Core, job: Job, workers: Workers, interrupt: AbortSignal): Promise<number> {
  const { ledger, clock } = core;
  const runner = createRunner(core, workers, NEVER);
  await runner.recover(job);
  const run = ledger.write(() => {
    // A run that waits for a place, or for a bot that is not there, is done now.
    const active = ledger.runs.activeOf(job.id);
    const queued = active?.status === "queued" ? active : ledger.runs.get(requestRun(core, job));
    return queued && runner.begin(job, queued, clock.now());
  });
  if (!run) throw new UserError(`${job.id} is already running.`);
  const stop = () => runner.abortAll("stopped");
  const watching = setInterval(() => ledger.runs.stopRequested(run.id) && stop(), PULSE_MS);
  interrupt.addEventListener("abort", stop);
  const ended = runner.launch(job, run, false);
  if (interrupt.aborted) stop();
  await ended;
  clearInterval(watching);
  return run.id;
}

/** Makes one attempt to deliver to each of a run's channels. Only the process that holds the home may call this. */
export async function deliverByHand(core: Core, runId: number, adapterOf: AdapterSource): Promise<void> {
  const { deliveries } = core.ledger;
  const courier = createCourier(core, adapterOf, NEVER, () => {});
  const flush = (id: number, address: string) =>
    courier.flush(address, () => deliveries.get(id)?.state === "delivered");
  await Promise.all(deliveries.unsettled({ runId }).map(({ id, address }) => flush(id, address)));
}
