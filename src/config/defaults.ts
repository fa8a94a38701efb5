// The top-level `defaults` of jobs.yaml are merged into each job's keys before those are read, so that everything
// else sees a job as if its owner had written them there.

import { isObject } from "../core/json.ts";
import { flagOf } from "../core/settings.ts";
import { type JobKind, mainKeyOf } from "../kinds/kind.ts";
import { KINDS } from "../kinds/kinds.ts";
import { section } from "./fields.ts";
import { jobSchema } from "./job-schema.ts";
import { depthOf, type Problem } from "./problems.ts";

type Keys = Record<string, unknown>;

/** These say what one job is, so they can have no default. */
export const OWN_KEYS = ["name", "after", ...KINDS.map(mainKeyOf)];

export const defaultsSchema = section(
  Object.fromEntries(Object.entries(jobSchema.shape).filter(([name]) => !OWN_KEYS.includes(name))),
);

const KIND_KEYS = new Set(KINDS.flatMap(({ keys }) => Object.keys(keys)));

/** Whether a default means something for a job of this kind, which has the keys `own`. */
function applies(name: string, kind: JobKind, own: Keys, defaults: Keys): boolean {
  if (KIND_KEYS.has(name)) return name in kind.keys;
  if (name === "worker") return kind.runsOn === "bot or worker";
  if ((name === "schedule" || name === "heartbeat") && own.after !== undefined) return false;
  if (kind.hasNoUseFor?.includes(name)) return false;
  if (name === "retries") {
    const idempotent = own.idempotent === undefined ? defaults.idempotent : own.idempotent;
    return flagOf(`${idempotent ?? kind.defaults?.idempotent}`) ?? false;
  }
  return true;
}

/** Mappings are merged and any other value of the job's replaces the default. A `null` removes the default. */
function merged(defaults: Keys, own: Keys): Keys {
  const keys = { ...defaults, ...own };
  for (const [name, fallback] of Object.entries(defaults)) {
    const value = own[name];
    if (value === null) delete keys[name];
    else if (isObject(value) && isObject(fallback)) keys[name] = merged(fallback, value);
  }
  return keys;
}

export function withDefaults(own: unknown, defaults: Keys | undefined): unknown {
  if (!defaults || !isObject(own)) return own;
  const kind = KINDS.find((one) => mainKeyOf(one) in own);
  if (!kind) return own;
  const applying = Object.entries(defaults).filter(
    ([name]) => own[name] === null || applies(name, kind, own, defaults),
  );
  return merged(Object.fromEntries(applying), own);
}

/** Gives a problem of a job's merged keys its path in the file, which is under `defaults` if the value came from there. */
export function locate({ path, message }: Problem, id: string, own: unknown, defaults: Keys | undefined): Problem {
  const isInherited = depthOf(defaults, path) > depthOf(own, path);
  return { path: isInherited ? ["defaults", ...path] : ["jobs", id, ...path], message };
}
