import { z } from "zod";
import type { JobFunction } from "../core/job.ts";
import { choice, count, flag, key, list, loose, number, section, text } from "./fields.ts";

const texts = list(text);
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "Write the name of an environment variable, with no $.");
const header = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "Write a header's name, such as X-Api-Key.");

const commandKeys = {
  command: key(text, "A shell command. What it prints is the result."),
  output: key(choice("text", "json"), "With json, stdout is the structured output. Default: text."),
  shell: key(text, "The shell that runs the command. Default: /bin/sh."),
  cwd: key(text, "The command's folder. Default: the home folder."),
  env: key(z.record(variable, loose), "More environment variables for the command."),
};

const page = section({
  url: text.describe("The page, feed or API to fetch."),
  headers: key(z.record(header, loose), "Headers to send."),
  select: key(text, "A CSS selector. Quote one that starts with #."),
  json: key(text, "A path into a JSON response."),
  feed: key(flag, "Post the new entries of an RSS, Atom or JSON feed."),
  match: key(texts, "Keep only the lines that fit one of these regular expressions."),
  ignore: key(texts, "Drop the lines that fit one of these regular expressions."),
  above: key(number, "Post only when the number rises above this."),
  below: key(number, "Post only when the number falls below this."),
  allowEmpty: key(flag, "Count an empty reading as a reading, not as a failed check."),
});

const watch = key(
  z.union([page, text.transform((url): z.output<typeof page> => ({ url }))]),
  "A URL to watch for changes.",
);

const input = section({ ...commandKeys, watch });

function inputOf(written: string): z.output<typeof input> {
  return /^https?:\/\//.test(written) ? { watch: { url: written } } : { command: written };
}

const login = section({
  site: text.describe("The only site that gets the credential."),
  env: variable.describe("The environment variable that holds it."),
  header: key(header, "The header that carries it. Default: Authorization."),
});

const loginsBySite = z
  .record(text, variable)
  .transform((sites) => Object.entries(sites).map(([site, env]): z.output<typeof login> => ({ site, env })));

const allow = section({
  read: key(flag, "GET requests. Default: true."),
  interact: key(flag, "Requests with any other method. Default: false."),
  login: key(z.union([list(login), loginsBySite]), "Credentials that the bot attaches, each to one site."),
  browser: key(choice("none", "isolated"), "With isolated, pages load in a fresh Chromium profile. Default: none."),
  sites: key(texts, "What may be reached: host, host:port or *.host."),
});

const budget = section({
  runs: key(count(1), "Runs a day."),
  tokens: key(count(1), "Model tokens a day. Default for prompts: 200000."),
  minutes: key(
    number.refine((minutes) => minutes > 0, "It must be more than 0."),
    "Minutes of running time a day.",
  ),
});

const expect = section({ grace: key(text, "How long after each slot a result may come. Default: 10m.") });

export const jobSchema = section({
  name: key(text, "Shown in messages and pages. Default: the id."),
  description: key(z.string(), "What the job is for."),
  recovery: key(z.string(), "Your own note for when it fails, shown in the runbook."),
  schedule: key(
    text,
    'Cron, "every 90m", "weekdays at 8:30", "@reboot" or "2027-03-01 09:00". Without one, it runs when asked.',
  ),
  timezone: key(text, "The zone of this job's schedule, such as Europe/Berlin."),
  enabled: key(flag, "With false, the schedule is off. Default: true."),
  heartbeat: key(flag, "A check that waits while you talk to the bot. Every 30m unless it has a schedule."),
  to: key(texts, "Channel names. Default: the first channel."),
  ...commandKeys,
  message: key(text, "Fixed text to post."),
  watch,
  prompt: key(text, "What to ask the model."),
  model: key(text, "The model for this prompt. Default: MODEL_NAME."),
  input: key(
    z.union([input, text.transform(inputOf), page.transform((watch): z.output<typeof input> => ({ watch }))]),
    "A command or watch. The model is called only when it has something to say.",
  ),
  expect: key(z.union([expect, flag, z.null()]), "Runs elsewhere and reports its result here."),
  timeout: key(text, "How long a run may take. Default: 1h for commands, 5m for others."),
  catchUp: key(
    text,
    'How late a slot may still run, or "always". Default: 30m; always for one-time jobs and heartbeats.',
  ),
  idempotent: key(flag, "Running it twice does no harm. Default: true for watches only."),
  retries: key(count(0, 100), "More tries after a failure, for idempotent jobs. Default: 0; 1 for watches."),
  alertAfter: key(count(1), "Failures in a row before the alert. Default: 1."),
  urgent: key(flag, "Goes through holds, quiet hours and conversations."),
  mention: key(z.union([flag, list(loose)]), "Whom an alert pings: true for the owners, or up to five ids or @names."),
  notify: key(choice("output", "failure", "change", "always"), "When an ok run posts. Default: when it has output."),
  budget: key(budget, "Limits for each local day."),
  allow: key(allow, "What a watch or prompt may reach."),
  worker: key(text, "The name of the worker that runs it."),
});

export type JobKeys = z.output<typeof jobSchema>;

/** A job of an embedding program: the keys of a job in `jobs.yaml`, its `id`, and one more kind, `run`. */
export type JobDefinition = z.input<typeof jobSchema> & { id: string; run?: JobFunction };
