import type { Allow, Job, StoredJob, Task } from "../core/job.ts";
import { parseDuration } from "../time/duration.ts";
import { parseSchedule } from "../time/parse-schedule.ts";
import type { Schedule } from "../time/schedule.ts";
import { FOREVER, HOUR_MS, MINUTE_MS } from "../time/units.ts";
import { parseZone } from "../time/zone.ts";
import type { JobKeys } from "./job-schema.ts";
import { at, type Path, refuse } from "./problems.ts";
import { checkTask, defined, type TaskKeys, taskOf } from "./task.ts";
import { parseId, parseMentions, parseSite } from "./values.ts";

const HEARTBEAT: Schedule = { kind: "interval", everyMs: 30 * MINUTE_MS };
const DEFAULT_CATCH_UP_MS = 30 * MINUTE_MS;
const DEFAULT_PROMPT_TOKENS = 200_000;

/** What a job's own keys do not say. `timezone` is the default, and `written` the keys before expansion. */
type Source = Pick<StoredJob, "id" | "origin" | "createdAt" | "timezone"> & { written?: JobKeys };

/** Checks what the schema cannot, and fills in every default. */
export function buildJob(keys: TaskKeys, source: Source): Job {
  const task = taskOf(keys);
  checkTask(task);
  const written = source.written ? taskOf(source.written) : task;
  return defined({
    id: parseId(source.id),
    name: keys.name ?? source.id,
    description: keys.description,
    recovery: keys.recovery,
    origin: source.origin,
    createdAt: source.createdAt,
    enabled: keys.enabled ?? true,
    ...timingOf(keys, task, source.timezone),
    to: keys.to ?? [],
    ...retriesOf(keys, task),
    alertAfter: keys.alertAfter ?? 1,
    urgent: keys.urgent ?? false,
    mention: parsed(keys, "mention", (whom) => (typeof whom === "boolean" ? whom : parseMentions(whom))) ?? false,
    // A watch already posts only changes, and comparing those with each other would drop one that comes twice.
    notify: task.kind === "watch" && keys.notify === "change" ? "output" : (keys.notify ?? "output"),
    budget:
      task.kind === "prompt"
        ? { ...keys.budget, tokens: keys.budget?.tokens ?? DEFAULT_PROMPT_TOKENS }
        : { ...keys.budget },
    allow: at(["allow"], () => allowOf(keys.allow, source.written?.allow)),
    worker: parsed(keys, "worker", (name) => workerOf(name, task)),
    written: written.kind === "function" ? { kind: "function" } : written,
    task,
  });
}

function parsed<K extends keyof JobKeys, T>(keys: JobKeys, key: K, parse: (value: NonNullable<JobKeys[K]>) => T) {
  const value = keys[key];
  return value === undefined || value === null ? undefined : at([key], () => parse(value));
}

function timingOf(keys: JobKeys, task: Task, defaultZone: string) {
  const heartbeat = keys.heartbeat ?? false;
  if (heartbeat && task.kind === "expect")
    refuse(["heartbeat"], 'An "expect" job runs nothing. Give it a schedule instead.');
  const timezone = parsed(keys, "timezone", parseZone) ?? defaultZone;
  const schedule =
    parsed(keys, "schedule", (text) => parseSchedule(text, timezone)) ?? (heartbeat ? HEARTBEAT : undefined);
  const alwaysCatchesUp = heartbeat || schedule?.kind === "once" || schedule?.kind === "reboot";
  const catchUpMs = parsed(keys, "catchUp", (text) => (text === "always" ? FOREVER : parseDuration(text)));
  return {
    heartbeat,
    schedule,
    timezone,
    timeoutMs: parsed(keys, "timeout", parseDuration) ?? (task.kind === "command" ? HOUR_MS : 5 * MINUTE_MS),
    catchUpMs: catchUpMs ?? (alwaysCatchesUp ? FOREVER : DEFAULT_CATCH_UP_MS),
  };
}

function retriesOf(keys: JobKeys, task: Task) {
  const idempotent = keys.idempotent ?? task.kind === "watch";
  if (keys.retries && !idempotent) {
    refuse(["retries"], 'A retry repeats what the job does. If that is safe, add "idempotent: true".');
  }
  return { idempotent, retries: keys.retries ?? (idempotent && task.kind === "watch" ? 1 : 0) };
}

function allowOf(allow: JobKeys["allow"] = {}, written: JobKeys["allow"] = {}): Allow {
  const { read = true, interact = false, browser = "none", login = [], sites = [] } = allow;
  const writtenAs = new Map<string, string>();
  function siteOf(path: Path, text: string, asWritten = text): string {
    const site = at(path, () => parseSite(text));
    if (asWritten !== text) writtenAs.set(site, asWritten);
    return site;
  }
  return {
    read,
    interact,
    login: login.map(({ site, env, header = "Authorization" }, index) => ({
      site: siteOf(["login", index, "site"], site, written.login?.[index]?.site),
      env,
      header,
    })),
    browser,
    sites: sites.map((site, index) => siteOf(["sites", index], site, written.sites?.[index])),
    ...(writtenAs.size > 0 && { writtenAs: [...writtenAs] }),
  };
}

function workerOf(name: string, { kind }: Task): string {
  if (kind === "command" || kind === "watch" || kind === "prompt") return parseId(name);
  return refuse([], "Only a command, watch or prompt can run on a worker. Remove this key.");
}
