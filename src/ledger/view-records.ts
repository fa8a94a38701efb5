import type { Delivery, Lane } from "../core/delivery.ts";
import type { Incident } from "../core/incident.ts";
import type { Page } from "../core/page.ts";
import type { Plan } from "../core/plan.ts";
import { OUTCOMES } from "../core/result.ts";
import type { Run } from "../core/run.ts";
import type { Hold } from "../core/waiting.ts";
import { FOREVER } from "../time/units.ts";
import { type Row, toDelivery, toIncident, toLane, toPlan, toRun } from "./rows.ts";

// SQLite stores any value in any column, so the view checks each record before a page relies on it.

type Check = (value: unknown) => boolean;

/** How one kind of row is named, read and checked. */
export interface Reader<Stored, Value> {
  name(row: Stored): string;
  read(row: Stored): Value;
  isSound: Check;
}

const YEAR_10000 = 253_402_300_800_000;

const text: Check = (value) => typeof value === "string";
const number: Check = Number.isFinite;
export const isTime: Check = (value) => typeof value === "number" && Math.abs(value) < YEAR_10000;
const ending: Check = (value) => value === FOREVER || isTime(value);
const maybe = (check: Check) => (value: unknown) => value === null || value === undefined || check(value);
const listOf = (check: Check) => (value: unknown) => Array.isArray(value) && value.every(check);

function oneOf(...choices: unknown[]): Check {
  return (value) => choices.includes(value);
}

function shape(fields: Record<string, Check>): Check {
  const checks = Object.entries(fields);
  return (value) =>
    typeof value === "object" && value !== null && checks.every(([key, check]) => check(Reflect.get(value, key)));
}

const isRun = shape({
  id: number,
  jobId: text,
  name: text,
  status: oneOf(...OUTCOMES, "deferred", "queued", "running"),
  trigger: oneOf("schedule", "manual", "report"),
  slot: isTime,
  lastSlot: isTime,
  slots: number,
  missedBecause: maybe(oneOf("away", "overlap", "coalesced", "needs-input", "removed")),
  startedAt: maybe(isTime),
  finishedAt: maybe(isTime),
  format: oneOf("text", "markdown"),
  title: maybe(text),
  input: maybe(text),
  text,
  evidence: shape({
    exitCode: maybe(number),
    signal: maybe(text),
    httpStatus: maybe(number),
    stderr: maybe(text),
    refused: maybe(listOf(text)),
    tries: maybe(number),
    tokens: maybe(number),
  }),
});

export const RUN: Reader<Row<Run>, Run> = { name: ({ id }) => `run ${id}`, read: toRun, isSound: isRun };

export const DELIVERY: Reader<Row<Delivery>, Delivery> = {
  name: ({ id, runId }) => (runId === null ? `notice n${id}` : `a delivery of run ${runId}`),
  read: toDelivery,
  isSound: shape({
    kind: oneOf("result", "reminder", "question", "alert", "recovery", "answer", "notice"),
    state: oneOf("waiting", "sending", "rejected", "delivered", "dismissed"),
    jobId: maybe(text),
    channel: text,
    address: text,
    createdAt: isTime,
    attempts: number,
    uncertainTries: number,
    reason: maybe(text),
    nextTryAt: isTime,
  }),
};

export const NOTICE: Reader<{ id: number; page: string }, Page> = {
  name: ({ id }) => `notice n${id}`,
  read: ({ page }) => JSON.parse(page),
  isSound: shape({ title: text, blocks: listOf(shape({})) }),
};

export const INCIDENT: Reader<Row<Incident>, Incident> = {
  name: ({ jobId }) => `the incident of ${jobId}`,
  read: toIncident,
  isSound: shape({ name: text, openedAt: isTime, failureStreak: number, acknowledgedBy: maybe(text), failure: isRun }),
};

export const PLAN: Reader<Row<Plan>, Plan> = {
  name: ({ jobId }) => `the plan of ${jobId}`,
  read: toPlan,
  isSound: shape({ nextSlot: maybe(isTime), pausedUntil: ending, spent: listOf(listOf(number)) }),
};

export const LANE: Reader<Row<Lane>, Lane> = {
  name: ({ address }) => `the state of ${address}`,
  read: toLane,
  isSound: shape({ state: oneOf("throttled", "down", "parked"), reason: text, since: isTime, nextTryAt: isTime }),
};

export const HOLD: Reader<Hold, Hold> = {
  name: () => "a hold",
  read: (row) => row,
  isSound: shape({ address: text, until: ending }),
};

/** Nothing when the row is damaged. */
export function readRow<Stored, Value>(reader: Reader<Stored, Value>, row: Stored): Value | undefined {
  try {
    const value = reader.read(row);
    return reader.isSound(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
