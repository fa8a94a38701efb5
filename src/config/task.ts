import type { CommandTask, JobFunction, Task, WatchTask } from "../core/job.ts";
import { parseDuration } from "../time/duration.ts";
import { MINUTE_MS } from "../time/units.ts";
import type { JobKeys } from "./job-schema.ts";
import { at, refuse } from "./problems.ts";
import { checkPattern, parseUrl } from "./values.ts";

export type TaskKeys = JobKeys & { run?: JobFunction };

const KINDS = ["command", "message", "watch", "prompt", "expect", "run"] as const;
const BELONGS_TO = [
  ["command", ["output", "shell", "cwd", "env"]],
  ["prompt", ["model", "input"]],
] as const;
const DEFAULT_GRACE_MS = 10 * MINUTE_MS;

/** What a job does. Its text is taken as it stands, so that this serves the unexpanded form too. */
export function taskOf(keys: TaskKeys): Task {
  checkOneKind(keys);
  const { message, prompt, model, input, expect, run } = keys;
  if (run) return { kind: "function", run };
  if (message) return { kind: "message", text: message };
  if (prompt) return defined({ kind: "prompt", prompt, model, input: input && at(["input"], () => inputOf(input)) });
  if (expect === undefined || expect === false) {
    return commandOrWatch(keys) ?? refuse([], "It has nothing to do. Add command, message, watch, prompt or expect.");
  }
  const grace = expect === true ? undefined : expect?.grace;
  return { kind: "expect", graceMs: grace ? at(["expect", "grace"], () => parseDuration(grace)) : DEFAULT_GRACE_MS };
}

function checkOneKind(keys: TaskKeys): void {
  const [kind, second] = KINDS.filter((one) => keys[one] !== undefined && keys[one] !== false);
  if (second) {
    const fix = second === "prompt" && kind !== "message" ? `Move "${kind}" under "input".` : "Make it two jobs.";
    refuse([second], `It has both "${kind}" and "${second}", and can do only one. ${fix}`);
  }
  for (const [owner, owned] of BELONGS_TO) {
    const stray = kind && kind !== owner && owned.find((name) => keys[name] !== undefined);
    if (stray) refuse([stray], `This key goes with "${owner}", not with "${kind}". Remove it.`);
  }
}

function inputOf(keys: TaskKeys): CommandTask | WatchTask {
  checkOneKind(keys);
  return commandOrWatch(keys) ?? refuse([], 'It needs "command" or "watch".');
}

function commandOrWatch({ command, output = "text", shell, cwd, env, watch }: TaskKeys) {
  if (command) return defined<CommandTask>({ kind: "command", command, output, shell, cwd, env });
  return watch && defined<WatchTask>({ kind: "watch", ...watch });
}

/** Checks the text of a task, once it is expanded. */
export function checkTask(task: Task): void {
  if (task.kind === "watch") at(["watch"], () => checkWatch(task));
  const input = task.kind === "prompt" && task.input;
  if (input) at(["input"], () => checkTask(input));
}

function checkWatch(watch: WatchTask): void {
  at(["url"], () => parseUrl(watch.url));
  const [first, second] = (["select", "json", "feed"] as const).filter((name) => watch[name]);
  if (second) refuse([second], `It has both "${first}" and "${second}". Keep one.`);
  for (const name of ["match", "ignore"] as const) {
    for (const [index, pattern] of watch[name]?.entries() ?? []) at([name, index], () => checkPattern(pattern));
  }
}

/** Without its undefined keys, so that it equals a copy that was stored as JSON. */
export function defined<const T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, one]) => one !== undefined)) as T;
}
