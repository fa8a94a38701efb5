import { DAY_MS, HOUR_MS, MINUTE_MS } from "../time/units.ts";
import type { Run } from "./run.ts";

/** A job is unstable from its third incident within this time, until the same time passes without a failure. */
export const UNSTABLE_WINDOW_MS = HOUR_MS;
const UNSTABLE_AT_INCIDENT = 3;
export const REMIND_EVERY_MS = DAY_MS;
/** Further failures edit an alert at most this often. */
export const EDIT_GAP_MS = MINUTE_MS;

/** A copy of an incident's latest failed run, with its texts cut short. It outlasts the pruning of that run. */
export interface FailedRun extends Run {
  at: number;
}

/** A job's failures from the first one until it recovers. */
export interface Incident {
  id: number;
  jobId: string;
  name: string;
  openedAt: number;
  closedAt: number | null;
  failureStreak: number;
  failure: FailedRun;
  /** When the last alert or daily reminder was queued. Null until `alertAfter` is reached. */
  toldAt: number | null;
  /** When the last alert was queued, reminders aside. */
  alertedAt: number | null;
  /** The kinds of failure that have had their alert. See `kindOf`. */
  alertedKinds: string[];
  unstable: boolean;
  /** The last run was `ok`. Only an unstable incident stays open then. */
  passing: boolean;
  acknowledgedBy: string | null;
  ranAgainBy: string | null;
}

/** The new state of an incident, and what the owner should hear of the change. */
export interface IncidentStep {
  incident: Incident;
  tell: "alert" | "recovery" | "edit" | "nothing";
}

/** Failures differ in kind by their outcome or exit code, such as `timeout` or `error 2`, and never by their text. */
function kindOf({ status, evidence: { overdue, exitCode } }: FailedRun): string {
  if (overdue) return "overdue";
  return status === "error" && exitCode !== undefined ? `error ${exitCode}` : status;
}

export function afterFailure(
  incident: Incident,
  failure: FailedRun,
  { alertAfter, recentIncidents }: { alertAfter: number; recentIncidents: number },
): IncidentStep {
  const failed = { ...incident, failure, failureStreak: incident.failureStreak + 1, passing: false };
  const kind = kindOf(failure);
  const isFirstAlert = failed.toldAt === null;
  if (isFirstAlert && failed.failureStreak < alertAfter) return { incident: failed, tell: "nothing" };
  if (failed.alertedKinds.includes(kind)) return { incident: failed, tell: "edit" };
  const alerted = {
    ...failed,
    toldAt: failure.at,
    alertedAt: failure.at,
    alertedKinds: [...failed.alertedKinds, kind],
    unstable: isFirstAlert ? recentIncidents + 1 >= UNSTABLE_AT_INCIDENT : failed.unstable,
    // What the owner acknowledged was another problem.
    acknowledgedBy: null,
  };
  return { incident: alerted, tell: "alert" };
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
