import type { CommandShape } from "../../core/adapter.ts";
import { UserError } from "../../core/errors.ts";
import type { Job } from "../../core/job.ts";
import type { Block } from "../../core/page.ts";
import { type Snapshot, visibleChannels } from "../../pages/snapshot.ts";
import { nearest } from "../../text/nearest.ts";
import { zoneNames } from "../../time/zone.ts";
import type { Handler } from "./request.ts";

type Option = CommandShape["options"][number];

export interface Command extends CommandShape {
  /** A page writes nothing. Talk is recorded like an action, but is never too old to answer. */
  kind: "page" | "action" | "talk";
  /** Its heading in /help. A command with none is for buttons, and is in no menu. */
  group?: "Look" | "Jobs" | "Delivery" | "Make" | "Set up";
  example?: string;
  /** The only platform whose menu lists it. */
  platform?: string;
  /** With no words it only shows a setting. */
  showsWhenBare?: boolean;
  /** The values for the option that `completes`. */
  choices?(snapshot: Snapshot): string[];
  /** Each handler loads on first use, so that the menus cost nothing at start-up. */
  load(): Promise<Handler>;
}

const reading = () => import("./reading.ts");
const running = () => import("./running.ts");
const controls = () => import("./controls.ts");
const delivering = () => import("./delivering.ts");
const reminders = () => import("./reminders.ts");

const JOB: Option = { name: "job", summary: "The job's id", required: true, completes: true };
const CHANNEL: Option = { name: "channel", summary: "Only this channel", completes: true };
const WHAT: Option = { name: "what", summary: "A run's number, a job, a channel, or all", completes: true };
const CODE: Option = { name: "code", summary: 'The code that "whileaway start" or "whileaway pair" printed' };
const length = (summary: string): Option => ({ name: "length", summary });
const needed = (name: string, summary: string): Option => ({ name, summary, required: true });

function jobsThat(fit: (job: Job, snapshot: Snapshot) => unknown = () => true): Command["choices"] {
  return (snapshot) => [...snapshot.catalog.jobs.values()].filter((job) => fit(job, snapshot)).map(({ id }) => id);
}
const channels = (snapshot: Snapshot) => visibleChannels(snapshot).map(({ name }) => name);
const undeliveredRuns = ({ ledger }: Snapshot) => ledger.undeliveredRunIds({ offset: 0, limit: 9 }).map(String);
const undelivered = (snapshot: Snapshot) => [...undeliveredRuns(snapshot), "all", ...channels(snapshot)];
const isRunning = ({ id }: Job, { ledger }: Snapshot) => ledger.runsOf(id, 3).some((run) => run.finishedAt === null);

/** The handler is the module's export that has the command's name. */
function command<Name extends string>(
  group: Command["group"],
  name: Name,
  summary: string,
  module: () => Promise<Record<NoInfer<Name>, Handler>>,
  rest: Partial<Command> = {},
): Command {
  const kind = group === "Look" ? "page" : "action";
  return { group, name, summary, kind, options: [], load: async () => (await module())[name], ...rest };
}

const onJob = (choices = jobsThat(), ...more: Option[]) => ({ options: [JOB, ...more], choices });
const helping = async () => ({ help, start: help, pair: help });

/** The one list from which Telegram's menu, Discord's slash commands, the terminal and /help derive. */
export const COMMANDS: readonly Command[] = [
  command("Look", "pending", "What needs you or has not arrived", reading),
  command("Look", "runbook", "Did it run, is it safe to rerun?", reading, onJob()),
  command("Look", "away", "What happened meanwhile", reading, { options: [length("How far back")], example: "8h" }),
  command("Look", "jobs", "Every job and its next run", reading),
  command("Look", "result", "One run in full", reading, {
    ...onJob(),
    options: [{ ...JOB, name: "run", summary: "A run's number, or a job's id for its newest run" }],
    example: "42",
  }),
  command("Look", "status", "Uptime and channel health", reading),
  command("Look", "help", "These commands", helping, {
    options: [{ name: "command", summary: "The command to explain", completes: true }],
    choices: () => menuOf().map(({ name }) => name),
  }),

  command("Jobs", "run", "Run a job now", running, onJob(jobsThat(({ written }) => written.kind !== "expect"))),
  command("Jobs", "stop", "Stop a run", running, onJob(jobsThat(isRunning))),
  command("Jobs", "pause", "Skip a job's slots", controls, {
    ...onJob(jobsThat(), length("How long; else until /resume")),
    example: "backup 2d",
  }),
  command(
    "Jobs",
    "resume",
    "End a pause",
    controls,
    onJob(jobsThat(({ id }, { ledger, now }) => (ledger.plan(id)?.pausedUntil ?? 0) > now)),
  ),
  command(
    "Jobs",
    "ack",
    "Acknowledge an alert",
    controls,
    onJob(jobsThat(({ id }, { ledger }) => ledger.incident(id))),
  ),
  command("Jobs", "answer", "Answer a job's question", running, {
    ...onJob(
      jobsThat(({ id }, { ledger }) => ledger.questionRunId(id)),
      needed("text", "Your answer"),
    ),
    example: "deploy yes",
  }),

  command("Delivery", "retry", "Resend what is stuck", delivering, { options: [WHAT], choices: undelivered }),
  command("Delivery", "dismiss", "Give up a delivery", delivering, {
    options: [
      { ...WHAT, required: true },
      { ...CHANNEL, completes: false },
    ],
    choices: undelivered,
    example: "42 ops",
  }),
  command("Delivery", "hold", "Keep results waiting", delivering, {
    options: [length("How long; else until /release"), CHANNEL],
    choices: channels,
    example: "2h",
  }),
  command("Delivery", "release", "End a hold", delivering, { options: [CHANNEL], choices: channels }),

  command("Make", "remind", "Set a reminder", reminders, {
    options: [needed("when", "Such as: in 20m, tomorrow 9am, weekdays at 8:30"), needed("text", "What to say")],
    example: "in 20m tea",
  }),
  command("Make", "watch", "Watch a page for changes", () => import("./watching.ts"), {
    options: [
      needed("url", "The page's address"),
      { name: "selector", summary: "A CSS selector, to watch only that part" },
      { name: "schedule", summary: "How often; else every 1h" },
    ],
    example: "https://shop.example/item .price every 2h",
  }),
  command("Make", "remove", "Remove a job made in chat", controls, onJob(jobsThat(({ origin }) => origin === "chat"))),
  command("Make", "ask", "Ask the model", () => import("./asking.ts"), {
    kind: "talk",
    options: [needed("question", "About your jobs, or a job that you want")],
    example: "why did the backup fail?",
  }),

  command("Set up", "timezone", "Show or set your zone", controls, {
    options: [{ name: "zone", summary: "A region and city", completes: true }],
    choices: zoneNames,
    showsWhenBare: true,
    example: "Europe/Berlin",
  }),
  command("Set up", "here", "Name this chat as a channel", controls, {
    options: [needed("name", "The name that jobs use in to:")],
    example: "ops",
  }),
  // The dispatcher redeems a code before it looks at who sent it. What is left for an owner is the help.
  command("Set up", "start", "Pair with a code", helping, { kind: "page", options: [CODE], platform: "telegram" }),
  command("Set up", "pair", "Pair with a code", helping, { kind: "page", options: [CODE], platform: "discord" }),

  command(undefined, "again", "Run a failed job again", running, { options: [JOB] }),
  command(undefined, "done", "Tick off a reminder", reminders, { options: [needed("run", "Its number")] }),
  command(undefined, "snooze", "Put off a reminder", reminders, { options: [needed("run", "Its number")] }),
];

export function menuOf(platform?: string): Command[] {
  return COMMANDS.filter((one) => one.group && (one.platform ?? platform) === platform);
}

/** Ignores case. Throws a UserError with the nearest name. */
export function findCommand(typed: string): Command {
  const found = COMMANDS.find(({ name }) => name === typed.toLowerCase());
  if (found) return found;
  const [meant] = nearest(
    typed,
    menuOf().map(({ name }) => name),
  );
  throw new UserError(`There is no such command. ${meant ? `Did you mean /${meant}?` : "/help lists them."}`);
}

/** How to write a command. */
export function usageOf({ name, options, example }: Command): Block[] {
  const parameters = options.map((option) => (option.required ? `<${option.name}>` : `[${option.name}]`));
  return [
    { line: { code: [`/${name}`, ...parameters].join(" ") } },
    ...options.map((option) => ({ label: option.name, value: option.summary })),
    ...(example ? [{ note: ["For example ", { code: `/${name} ${example}` }] }] : []),
  ];
}

const help: Handler = ({ words, incoming }) => {
  const menu = menuOf(incoming?.platform);
  const asked = menu.find(({ name }) => name === words.replace(/^\//, "").toLowerCase());
  if (asked) return { page: { title: asked.summary, blocks: usageOf(asked) } };
  const blocks = menu.flatMap(({ group = "", name, summary }, index): Block[] => [
    ...(group === menu[index - 1]?.group ? [] : [{ heading: group }]),
    { line: [{ command: name }, ` ${summary}`] },
  ]);
  const more: Block[] = [{ gap: true }, { note: [{ code: "/help remind" }, " explains one."] }];
  return { page: { title: "🌙 whileaway", blocks: [...blocks, ...more] }, line: "help" };
};
