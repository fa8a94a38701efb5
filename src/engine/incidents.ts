import { afterFailure, afterSuccess, type Incident, type IncidentStep, UNSTABLE_WINDOW_MS } from "../core/incident.ts";
import type { StoredJob } from "../core/job.ts";
import { FAILURES } from "../core/result.ts";
import type { Run } from "../core/run.ts";
import { alertExcerpts } from "../pages/messages/excerpts.ts";
import { MINUTE_MS } from "../time/units.ts";
import type { Core } from "./core.ts";

export const EDIT_GAP_MS = MINUTE_MS;

/** Opens, continues or closes the job's incident with a finished run, and says what the owner should hear. */
export function trackIncident(core: Core, job: StoredJob, run: Run, now: number): IncidentStep | undefined {
  const { incidents } = core.ledger;
  const open = incidents.openOf(job.id);
  if (run.status === "ok") return open && apply(core, afterSuccess(open, now));
  if (!FAILURES.some((status) => status === run.status)) return undefined;

  const evidence = { ...run.evidence, refused: undefined };
  const failure = { ...run, ...alertExcerpts(run), at: now, input: null, evidence };
  const recentIncidents = open?.toldAt ? 0 : incidents.toldBetween(job.id, now - UNSTABLE_WINDOW_MS, now);
  const incident = open ?? incidents.open(job.id, run.name, failure);
  return apply(core, afterFailure(incident, failure, { alertAfter: job.alertAfter, recentIncidents }));
}

export function apply(core: Core, step: IncidentStep): IncidentStep {
  const { incident, tell } = step;
  if (tell === "recovery") saveAndShow(core, incident);
  else core.ledger.incidents.save(incident);
  if (tell === "edit") core.ledger.deliveries.markStale(incident.id, incident.toldAt ?? 0, EDIT_GAP_MS);
  return step;
}

/** For a change that all of the incident's alerts should show without delay. */
export function saveAndShow({ ledger }: Core, incident: Incident): void {
  ledger.incidents.save(incident);
  ledger.deliveries.markStale(incident.id, 0, 0);
}
