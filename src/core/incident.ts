import { DAY_MS, HOUR_MS } from "../time/units.ts";
import type { Run } from "./run.ts";

/** A job is unstable from its third incident within this time, until as long passes without a failure. */
export const UNSTABLE_WINDOW_MS = HOUR_MS;
const UNSTABLE_AT_INCIDENT = 3;
export const REMIND_EVERY_MS = DAY_MS;

/** A copy of an incident's latest failed run, with its text cut short, for when that run has been pruned. */
export interface FailedRun extends Run {
  at: number;
}

export interface Incident {
  id: number;
  jobId: string;
  name: string;
  openedAt: number;
  closedAt: number | null;
  failureStreak: number;
  failure: FailedRun;
  /** When the alert, or its last reminder, was queued. Null until `alertAfter` is reached. */
  toldAt: number | null;
  unstable: boolean;
  /** The last run was `ok`. Only an unstable incident stays open then. */
  passing: boolean;
  acknowledgedBy: string | null;
  ranAgainBy: string | null;
}

export interface IncidentStep {
  incident: Incident;
  tell: "alert" | "recovery" | "edit" | "nothing";
}

export function afterFailure(
  incident: Incident,
  failure: FailedRun,
  { alertAfter, recentIncidents }: { alertAfter: number; recentIncidents: number },
): IncidentStep {
  const failed = { ...incident, failure, failureStreak: incident.failureStreak + 1, passing: false };
  if (failed.toldAt !== null) return { incident: failed, tell: "edit" };
  if (failed.failureStreak < alertAfter) return { incident: failed, tell: "nothing" };
  const unstable = recentIncidents + 1 >= UNSTABLE_AT_INCIDENT;
  return { incident: { ...failed, toldAt: failure.at, unstable }, tell: "alert" };
}

export function afterSuccess(incident: Incident, now: number): IncidentStep {
  if (incident.unstable && now < incident.failure.at + UNSTABLE_WINDOW_MS) {
    return { incident: { ...incident, passing: true }, tell: incident.passing ? "nothing" : "edit" };
  }
  return {
    incident: { ...incident, passing: true, closedAt: now },
    tell: incident.toldAt === null ? "nothing" : "recovery",
  };
}

/** A `needs-input` run that waits for the owner. */
export interface Question {
  jobId: string;
  runId: number;
  toldAt: number;
}
