import { z } from "zod";
import { flag, key, section, text } from "../../config/fields.ts";
import { at, refuse } from "../../config/problems.ts";
import { defined } from "../../config/values.ts";
import { formatDuration, parseDuration } from "../../time/duration.ts";
import { DAY_MS } from "../../time/units.ts";
import { type ExitOptions, exitKeys } from "../command/declaration.ts";
import type { JobKind } from "../kind.ts";
import { URL_KEY } from "./url-key.ts";

export interface ExpectTask extends ExitOptions {
  kind: "expect";
  graceMs: number;
  /** The owner wrote `grace`, and did not leave it to the default. */
  hasOwnGrace?: true;
  key?: string;
}

declare module "../../core/job.ts" {
  interface Tasks {
    expect: ExpectTask;
  }
}

const options = section({
  grace: key(text, "How long after each slot, or after a start, a result may come. Default: 10m."),
  key: key(text, "A key that clients already have, for the job's URLs. Default: one that `whileaway url` makes."),
});

const keys = {
  expect: key(z.union([options, flag, z.null()]), "Runs elsewhere and reports its result here."),
  ...exitKeys,
};

export const expectKind: JobKind<ExpectTask, typeof keys> = {
  name: "expect",
  keys,
  toTask({ expect, stderr, okExit }) {
    const { grace, key } = typeof expect === "object" && expect ? expect : {};
    const graceMs = at(["expect", "grace"], () => parseDuration(grace ?? "10m"));
    return defined({ kind: "expect", graceMs, hasOwnGrace: grace ? true : undefined, key, stderr, okExit });
  },
  check(task, job) {
    if (task.key !== undefined && !URL_KEY.test(task.key)) {
      refuse(["expect", "key"], "A key must be hard to guess: 15 to 200 letters, digits, dots, dashes or underscores.");
    }
    if (job.heartbeat) refuse(["heartbeat"], 'An "expect" job runs nothing. Give it a schedule instead.');
    if (job.after)
      refuse(["after"], 'An "expect" job runs elsewhere, so it cannot be started from here. Remove this key.');
    if (job.lock) refuse(["lock"], 'An "expect" job runs elsewhere, so it cannot be made to wait. Remove this key.');
  },
  hasNoUseFor: ["allow", "heartbeat", "lock", "retries", "budget"],
  runsOn: "elsewhere",
  needsPlace: false,
  hasUptime: true,
  graceMs: (task) => task.graceMs,
  reports: { urlKey: (task) => task.key, longestCommandMs: (task) => (task.hasOwnGrace ? task.graceMs : DAY_MS) },
  describe: ({ graceMs }) => ({ heading: `Runs elsewhere, with ${formatDuration(graceMs)} to report`, code: [] }),
  permissions: () => "No permissions needed.",
  // A report claims its slot, so the scheduler runs this only for a slot that got no report.
  run: async (_, { graceMs }) => ({
    output: { status: "error", text: `No result was reported within ${formatDuration(graceMs)} of its time.` },
    evidence: { overdue: true },
  }),
};
