import { type Channel, channelsOf } from "../core/catalog.ts";
import type { Delivery } from "../core/delivery.ts";
import { MAX_UNCERTAIN_TRIES } from "../core/delivery.ts";
import {
  afterFailure,
  afterSuccess,
  EDIT_GAP_MS,
  type Incident,
  type IncidentStep,
  REMIND_EVERY_MS,
  UNSTABLE_WINDOW_MS,
} from "../core/incident.ts";
import type { StoredJob } from "../core/job.ts";
import { FAILURES } from "../core/result.ts";
import type { Run } from "../core/run.ts";
import { alertExcerpts } from "../pages/messages/excerpts.ts";
import { MINUTE_MS } from "../time/units.ts";
import { type Core, soonest } from "./core.ts";
import { postFor } from "./outbox.ts";

const UNREACHABLE_AFTER_MS = 10 * MINUTE_MS;

/** Opens, continues or closes the job's incident with a finished run, and says what the owner should hear. */
export function trackIncident(core: Core, job: StoredJob, run: Run, now: number): IncidentStep | undefined {
  const { incidents, plans } = core.ledger;
  const open = incidents.openOf(job.id);
  if (run.status === "ok") return open && saveStep(core, afterSuccess(open, now));
  if (!FAILURES.some((status) => status === run.status)) return undefined;

  const evidence = { ...run.evidence, refused: undefined };
  const failure = { ...run, ...alertExcerpts(run), at: now, input: null, evidence };
  const recentIncidents = open?.toldAt ? 0 : incidents.toldBetween(job.id, now - UNSTABLE_WINDOW_MS, now);
  const incident = open ?? incidents.open(job.id, run.name, failure);
  // When the schedule has no further slot, no second failure will come to reach `alertAfter`.
  const wasLastSlot = job.schedule !== undefined && plans.of(job.id)?.nextSlot === null;
  const alertAfter = wasLastSlot ? 1 : job.alertAfter;
  return saveStep(core, afterFailure(incident, failure, { alertAfter, recentIncidents }));
}

function saveStep(core: Core, step: IncidentStep): IncidentStep {
  const { incident, tell } = step;
  if (tell === "recovery") saveAndShow(core, incident);
  else core.ledger.incidents.save(incident);
  if (tell === "edit") core.ledger.deliveries.markStale(incident.id, "newest", EDIT_GAP_MS);
  return step;
}

/** Saves a change that all of the incident's alerts should show without delay. */
export function saveAndShow({ ledger }: Core, incident: Incident): void {
  ledger.incidents.save(incident);
  ledger.deliveries.markStale(incident.id, "all", 0);
}

/**
 * Does what an open incident needs between runs: it ends an instability, sends the daily reminder, and alerts the
 * channels that the job has gained. Returns when the incident next needs a look.
 */
export function followUpIncident(core: Core, incident: Incident, now: number): number | undefined {
  const { incidents, queue } = core.ledger;
  const job = core.catalog().jobs.get(incident.jobId);
  if (!job || incident.toldAt === null) return undefined;
  const about = { incidentId: incident.id, createdAt: now };
  const stableAt = incident.unstable ? incident.failure.at + UNSTABLE_WINDOW_MS : undefined;
  if (incident.passing && stableAt !== undefined && stableAt <= now) {
    saveStep(core, afterSuccess(incident, now));
    postFor(core, job, { ...about, kind: "recovery" });
    return undefined;
  }
  const remindAt = incident.acknowledgedBy === null ? incident.toldAt + REMIND_EVERY_MS : undefined;
  const isReminding = remindAt !== undefined && remindAt <= now;
  if (isReminding) incidents.save({ ...incident, toldAt: now });
  const alerted = queue.alertedAddresses(incident.id);
  const needsAlert = ({ address }: Channel) =>
    isReminding ? !queue.hasAlert(incident.id, address) : !alerted.includes(address);
  postFor(core, job, { ...about, kind: "alert" }, needsAlert);
  return soonest(...[stableAt, remindAt].filter((at) => at !== undefined && at > now));
}

/** Whether some alert has arrived at none of its job's channels, and is stuck at every one of them. */
export function hasUnreachableAlert({ ledger, catalog }: Core, now: number): boolean {
  function isStuck({ state, address, uncertainTries, createdAt }: Delivery): boolean {
    if (state === "delivered" || state === "dismissed") return false;
    const lane = ledger.lanes.at(address);
    if (state === "rejected" || lane?.state === "parked") return true;
    const failingSince = uncertainTries >= MAX_UNCERTAIN_TRIES ? createdAt : lane?.since;
    return failingSince !== undefined && now - failingSince >= UNREACHABLE_AFTER_MS;
  }

  const stuckEverywhere = new Map<number | null, boolean>();
  for (const alert of ledger.queue.newestAlertsOfUndelivered()) {
    const job = catalog().jobs.get(alert.jobId ?? "");
    const channels = job ? channelsOf(catalog(), job) : catalog().channels;
    if (!channels.some(({ address }) => address === alert.address)) continue;
    stuckEverywhere.set(alert.incidentId, (stuckEverywhere.get(alert.incidentId) ?? true) && isStuck(alert));
  }
  return [...stuckEverywhere.values()].includes(true);
}
