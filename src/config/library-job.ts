import type { Job } from "../core/job.ts";
import { buildJob } from "./build-job.ts";
import { type JobDefinition, jobSchema } from "./job-schema.ts";
import { at, refuse, validate } from "./problems.ts";

/** A job that an embedding program defines. Nothing in it is expanded. */
export function libraryJob({ id, run, ...keys }: JobDefinition, timezone: string): Job {
  if (typeof id !== "string") refuse([], 'A job needs an "id".');
  return at([id], () => {
    if (run !== undefined && typeof run !== "function")
      refuse(["run"], 'Expected a function. A shell command goes in "command".');
    return buildJob({ ...validate(jobSchema, keys), run }, { id, origin: "library", timezone });
  });
}
