import type { Job } from "../core/job.ts";
import { buildJob } from "./build-job.ts";
import { type JobDefinition, programJobSchema } from "./job-schema.ts";
import { at, refuse, validate } from "./problems.ts";

/** A job that an embedding program defines. Nothing in it is expanded. */
export function libraryJob({ id, ...keys }: JobDefinition, timezone: string): Job {
  if (typeof id !== "string") refuse([], 'A job needs an "id".');
  return at([id], () => buildJob(validate(programJobSchema, keys), { id, origin: "library", timezone, keys }));
}
