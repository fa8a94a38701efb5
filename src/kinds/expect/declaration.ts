import { z } from "zod";
import { flag, key, section, text } from "../../config/fields.ts";
import { at, refuse } from "../../config/problems.ts";
import { defined } from "../../config/values.ts";
import { formatDuration, parseDuration } from "../../time/duration.ts";
import { type ExitOptions, exitKeys } from "../command/declaration.ts";
import type { JobKind } from "../kind.ts";

export interface ExpectTask extends ExitOptions {
  kind: "expect";
  graceMs: number;
}

declare module "../../core/job.ts" {
  interface Tasks {
    expect: ExpectTask;
  }
}

const options = section({ grace: key(text, "How long after each slot a result may come. Default: 10m.") });

const keys = {
  expect: key(z.union([options, flag, z.null()]), "Runs elsewhere and reports its result here."),
  ...exitKeys,
};

export const expectKind: JobKind<ExpectTask, typeof keys> = {
  name: "expect",
  keys,
  toTask({ expect, stderr, okExit }) {
    const { grace = "10m" } = typeof expect === "object" && expect ? expect : {};
    return defined({ kind: "expect", graceMs: at(["expect", "grace"], () => parseDuration(grace)), stderr, okExit });
  },
  check(_, job) {
    if (job.heartbeat) refuse(["heartbeat"], 'An "expect" job runs nothing. Give it a schedule instead.');
  },
  runsOn: "elsewhere",
  needsPlace: false,
  graceMs: (task) => task.graceMs,
  describe: ({ graceMs }) => ({ heading: `Runs elsewhere, with ${formatDuration(graceMs)} to report`, code: [] }),
  permissions: () => "None needed.",
  // A report claims its slot, so the scheduler runs this only for a slot that got no report.
  run: async (_, { graceMs }) => ({
    output: { status: "error", text: `No result was reported within ${formatDuration(graceMs)} of its time.` },
    evidence: { overdue: true },
  }),
};
