// Every operation is declared here, once. Chat, the command line, HTTP and the library are loops over this table.
import { z } from "zod";
import type { Job } from "../core/job.ts";
import { outputSchema } from "../core/output.ts";
import { WARNING_KINDS } from "../core/warning.ts";
import { runsElsewhere } from "../kinds/kinds.ts";
import { isPaused, type Snapshot, visibleChannels } from "../pages/snapshot.ts";
import { zoneNames } from "../time/zone.ts";
import { help } from "./help.ts";
import { GROUPS, type Named, type Operation, reads, writes } from "./operation.ts";
import type { Answer } from "./request.ts";

const reading = () => import("./reading.ts");
const running = () => import("./running.ts");
const controls = () => import("./controls.ts");
const delivering = () => import("./delivering.ts");
const reminders = () => import("./reminders.ts");
const outside = () => import("./outside.ts");
const checking = () => import("./checking.ts");
const editing = () => import("./editing.ts");
const prompting = () => import("./prompting.ts");
const proposals = () => import("./proposals.ts");
const watching = () => import("./watching.ts");

const text = (summary: string) => z.string().trim().min(1).describe(summary);
const job = text("The job's id");
const jobOrAll = text("The job's id, or all");
const channel = text("Only this channel").optional();
const postTo = text("The channel to post in; else the default one").optional();
const what = text("A run's number, a job, a channel, or all");
const length = (otherwise: string) => text(`How long, as in 2h or until 7am; else ${otherwise}`).optional();

const message = {
  title: z.string().trim().describe("Its first line").optional(),
  format: outputSchema.shape.format.describe("How to show the text; else exactly as given"),
  files: outputSchema.shape.files.describe("Files to attach, each with its name and its content in base64"),
  to: z.array(text("A channel")).max(50).describe("The channels to post in; else the default one").optional(),
  key: text("Any text. For a day, a second request with it posts nothing new").max(255).optional(),
};
const question = text("The id that ask returned");
const seconds = z.number().min(0).describe("For how many seconds to wait; 0 returns at once").optional();

function jobsThat(fit: (job: Job, snapshot: Snapshot) => unknown = () => true) {
  return (snapshot: Snapshot) => [...snapshot.catalog.jobs.values()].filter((one) => fit(one, snapshot)).map(idOf);
}
const idOf = ({ id }: Job) => id;
const madeInChat = jobsThat(({ origin }) => origin === "chat");
const runsOrJobs = (snapshot: Snapshot) => jobsThat()(snapshot).map((id) => id.replace(/^n?\d+$/i, "job:$&"));
const channels = (snapshot: Snapshot) => visibleChannels(snapshot).map(({ name }) => name);
const undeliveredRuns = ({ ledger }: Snapshot) => ledger.undeliveredRunIds({ offset: 0, limit: 9 }).map(String);
const undelivered = (snapshot: Snapshot) => [...undeliveredRuns(snapshot), "all", ...channels(snapshot)];

/** What people and programs can both ask for. Each is also a method of the library. */
export const OPERATIONS = {
  pending: reads({
    summary: "What needs you or has not arrived",
    chat: { group: "Look", paged: true },
    cli: "",
    http: [{ at: "GET /pending", forSenders: true }],
    load: async () => (await reading()).pending,
  }),
  runbook: reads({
    summary: "Did it run, is it safe to rerun?",
    input: { job },
    choices: { job: jobsThat() },
    chat: { group: "Look" },
    cli: "<job>",
    http: [{ at: "GET /jobs/:job/runbook", forSenders: true, prefersPage: true }],
    load: async () => (await reading()).runbook,
  }),
  away: reads({
    summary: "What happened meanwhile",
    input: { duration: text("How far back; else since you last acted in chat").optional() },
    example: "8h",
    chat: { group: "Look", paged: true, takesNumber: true },
    cli: "[duration...]",
    http: "GET /away",
    load: async () => (await reading()).away,
  }),
  jobs: reads({
    summary: "Every job and its next run",
    input: { filter: text("A part of a name, a kind of job, or failing, running, paused or reminders").optional() },
    choices: { filter: () => ["failing", "running", "paused", "reminders"] },
    example: "failing",
    chat: { group: "Look", paged: true },
    cli: "[filter...]",
    http: "GET /jobs",
    load: async () => (await reading()).jobs,
  }),
  runs: reads({
    summary: "A job's runs, newest first",
    input: { job },
    choices: { job: jobsThat() },
    chat: { group: "Look", paged: true },
    cli: "<job>",
    http: "GET /jobs/:job/runs",
    load: async () => (await reading()).runs,
  }),
  result: reads({
    summary: "One run in full",
    input: { run: text("A run's number, or a job's id for its newest run") },
    choices: { run: runsOrJobs },
    example: "42",
    chat: { group: "Look", long: true },
    cli: "<run>",
    http: "GET /runs/:run",
    load: async () => (await reading()).result,
  }),
  chart: reads({
    summary: "A job's trend as a picture",
    input: {
      job,
      metric: text("The metric's name, or duration; else the job's first").optional(),
      period: text("How far back, as in 24h or 1y; else 30d").optional(),
    },
    choices: { job: jobsThat(), period: () => ["24h", "7d", "30d", "1y"] },
    example: "disk used 7d",
    async fromWords(words) {
      const [job, metric] = (await import("./request.ts")).firstWord(words);
      return { job, metric: metric || undefined };
    },
    chat: { group: "Look" },
    cli: "<job> [metric] [period]",
    http: "GET /jobs/:job/chart",
    mcp: { description: "A job's duration or metric over time, with its failures and gaps" },
    contentType: "image/png",
    load: async () => (await import("./charts.ts")).chart,
  }),
  file: reads({
    summary: "One of a run's files",
    input: {
      run: text("A run's number, or a job's id for its newest run"),
      name: text("The file's name or place, as in door.jpg or 2; else the first").optional(),
    },
    example: "42 door.jpg",
    cli: "<run> [name]",
    http: "GET /runs/:run/file",
    // Megabytes of base64 are of no use to a model.
    mcp: false,
    contentType: "application/octet-stream",
    load: async () => (await import("./files.ts")).file,
  }),
  status: reads({
    summary: "What runs, and channel health",
    chat: { group: "Look", paged: true },
    cli: "",
    http: "GET /status",
    load: async () => (await reading()).status,
  }),

  run: writes({
    summary: "Run a job now",
    input: { job },
    choices: { job: jobsThat((one) => !runsElsewhere(one)) },
    chat: { group: "Jobs" },
    cli: "<job>",
    http: [{ at: "POST /jobs/:job/run", accepts: true }],
    mcp: {
      description: "Run a job now, and wait up to 50 seconds for its result. For a longer run, call result later.",
    },
    load: async () => (await running()).run,
  }),
  stop: writes({
    summary: "Stop a run",
    input: { job, run: text("Only if the run that is going has this number").optional() },
    choices: { job: jobsThat(({ id }, { ledger }) => ledger.runsOf(id, 3).some((run) => run.finishedAt === null)) },
    chat: { group: "Jobs" },
    model: { omit: ["run"], propose: async () => (await proposals()).proposeStop },
    cli: "<job>",
    http: "POST /jobs/:job/stop",
    mcp: { openWorld: false },
    load: async () => (await running()).stop,
  }),
  pause: writes({
    summary: "Skip a job's slots",
    input: { job: jobOrAll, duration: length("until resumed") },
    choices: { job: jobsThat() },
    example: "backup 2d",
    chat: { group: "Jobs" },
    cli: "<job> [duration...]",
    http: "POST /jobs/:job/pause",
    mcp: { openWorld: false },
    load: async () => (await controls()).pause,
  }),
  resume: writes({
    summary: "End a pause",
    input: { job: jobOrAll },
    choices: { job: jobsThat(({ id }, snapshot) => isPaused(snapshot, id)) },
    chat: { group: "Jobs" },
    cli: "<job>",
    http: "POST /jobs/:job/resume",
    mcp: { idempotent: true },
    load: async () => (await controls()).resume,
  }),
  drain: writes({
    summary: "Start no run until a restart, and wait for the running ones",
    input: { duration: text("When it lapses if there is no restart, or off to undo it").default("1h") },
    example: "4h",
    chat: {},
    cli: "[duration...]",
    http: [{ at: "POST /drain" }, { at: "DELETE /drain", sets: { duration: "off" } }],
    mcp: false,
    load: async () => (await import("./drain.ts")).drain,
  }),
  ack: writes({
    summary: "Acknowledge an alert or warning",
    input: { job: jobOrAll, incident: text("Only the incident with this name").optional() },
    choices: {
      job: jobsThat(
        ({ id }, { ledger }) =>
          ledger.incidentsOf(id, 1)[0] ?? WARNING_KINDS.some((kind) => ledger.warning(id, kind)?.active),
      ),
    },
    chat: { group: "Jobs" },
    cli: "<job> [incident...]",
    http: "POST /jobs/:job/ack",
    mcp: { idempotent: true, openWorld: false },
    load: async () => (await controls()).ack,
  }),
  answer: writes({
    summary: "Answer a job's question",
    input: { job: text("The job's id, or the question's number"), text: text("Your answer") },
    choices: { job: ({ ledger }) => ledger.needs().flatMap(({ kind, jobId }) => (kind === "question" ? jobId : [])) },
    example: "deploy yes",
    chat: { group: "Jobs" },
    model: { propose: async () => (await proposals()).proposeAnswer },
    cli: "<job> <text...>",
    http: "POST /jobs/:job/answer",
    mcp: false,
    load: async () => (await running()).answer,
  }),

  retry: writes({
    summary: "Resend what is stuck",
    input: { what: what.optional(), channel },
    choices: { what: undelivered, channel: channels },
    chat: { group: "Delivery" },
    cli: "[what]",
    http: "POST /retry",
    mcp: { destructive: false, openWorld: false },
    load: async () => (await delivering()).retry,
  }),
  dismiss: writes({
    summary: "Give up a delivery",
    input: { what, channel },
    choices: { what: undelivered, channel: channels },
    example: "42",
    chat: { group: "Delivery" },
    cli: "<what>",
    http: "POST /dismiss",
    mcp: { openWorld: false },
    load: async () => (await delivering()).dismiss,
  }),
  hold: writes({
    summary: "Keep results waiting",
    input: { duration: length("until released"), channel },
    choices: { channel: channels },
    example: "2h",
    fromWords: async (words, snapshot) => (await delivering()).holdFromWords(words, snapshot),
    chat: { group: "Delivery" },
    cli: "[duration]",
    http: "PUT /hold",
    mcp: { openWorld: false },
    load: async () => (await delivering()).hold,
  }),
  release: writes({
    summary: "End a hold",
    input: { channel },
    choices: { channel: channels },
    chat: { group: "Delivery" },
    cli: "",
    http: "DELETE /hold",
    mcp: { idempotent: true, openWorld: false },
    load: async () => (await delivering()).release,
  }),
  busy: writes({
    summary: "Say that a conversation is going on, or is over",
    input: { duration: text("How long, or off").default("5m"), channel },
    example: "2m --channel me",
    cli: "[duration...]",
    http: [
      { at: "PUT /busy", forSenders: true },
      { at: "DELETE /busy", forSenders: true, sets: { duration: "off" } },
    ],
    mcp: {
      description: "Say that you and the owner are talking, so that scheduled results wait. Alerts still come through.",
      destructive: false,
      openWorld: false,
    },
    load: async () => (await import("./busy.ts")).busy,
  }),

  send: writes({
    summary: "Send the owner a message",
    input: {
      text: z.string().describe("What to say").optional(),
      ...message,
      urgent: z.boolean().describe("Post it during holds and quiet hours too").optional(),
    },
    http: [{ at: "POST /messages", takesFiles: true }],
    mcp: {
      description: "Send the owner a message in chat. It is saved first and tried until it arrives, so send it once.",
      destructive: false,
      openWorld: false,
    },
    load: async () => (await outside()).send,
  }),
  ask: writes({
    summary: "Ask the owner, and wait for the answer",
    input: {
      text: text("The question"),
      choices: outputSchema.shape.choices.describe("Answers to offer as buttons. The owner may also write another"),
      ...message,
      timeout: text("How long the question stays open, as in 2h").default("7d"),
      wait: seconds,
    },
    http: [{ at: "POST /questions", takesFiles: true }],
    mcp: {
      description:
        'Ask the owner a question in chat, and wait up to 50 seconds. While the status is "waiting", call wait with the id. Do not ask again.',
      destructive: false,
      openWorld: false,
    },
    load: async () => (await outside()).ask,
  }),
  wait: writes({
    summary: "Wait for the answer to a question",
    input: { id: question, wait: seconds },
    http: "GET /questions/:id",
    mcp: {
      description:
        'Wait up to 50 more seconds for the answer to a question. Call it again while the status is "waiting".',
      destructive: false,
      idempotent: true,
      openWorld: false,
    },
    load: async () => (await outside()).wait,
  }),
  withdraw: writes({
    summary: "Close a question from ask with no answer",
    input: { id: question },
    example: "42",
    cli: "<id>",
    http: "DELETE /questions/:id",
    mcp: { idempotent: true, openWorld: false },
    load: async () => (await outside()).withdraw,
  }),

  remind: writes({
    summary: "Set a reminder",
    input: {
      when: text("Such as: in 20m, tomorrow 9am, weekdays at 8:30"),
      text: text("What to say"),
      channel: postTo,
    },
    example: "in 20m tea",
    fromWords: async (words, snapshot) => (await import("./when.ts")).remindFromWords(words, snapshot),
    chat: { group: "Make", omit: ["channel"] },
    model: { propose: async () => (await reminders()).proposeReminder },
    cli: "<when> [text]",
    http: "POST /reminders",
    mcp: { destructive: false, openWorld: false },
    load: async () => (await reminders()).remind,
  }),
  watch: writes({
    summary: "Watch a page for changes",
    input: {
      url: text("The page's address"),
      select: text("A CSS selector, to watch only that part").optional(),
      schedule: text("How often; else every 1h").optional(),
      json: text("A path into a JSON response").optional(),
      feed: z.boolean().describe("Post the new entries of a feed").optional(),
      above: z.number().describe("Post only when the number rises above this").optional(),
      below: z.number().describe("Post only when the number falls below this").optional(),
      channel: postTo,
    },
    example: "https://shop.example/item .price every 2h",
    fromWords: async (words) => (await watching()).watchFromWords(words),
    chat: { group: "Make", omit: ["channel"], usage: "<url> [select] [above N] [below N] [schedule]" },
    model: { propose: async () => (await watching()).proposeWatch },
    cli: "<url>",
    http: "POST /watches",
    mcp: { description: "Watch a public page, feed or API, and tell the owner when it changes", destructive: false },
    load: async () => (await watching()).watch,
  }),
  check: writes({
    summary: "Alert when a site or port is down",
    input: {
      url: text("The address, or tcp://host:port"),
      schedule: text("How often; else every 1m").optional(),
      status: text("The statuses that pass, as in 200,401; else 2xx").optional(),
      contains: text("Text that the response must contain").optional(),
      json: text("A path into a JSON response").optional(),
      equals: text("The value that it must have").optional(),
      within: text("How soon it must answer, as in 500ms").optional(),
      insecure: z.boolean().describe("Accept any certificate").optional(),
      channel: postTo,
    },
    example: "https://example.com every 5m",
    fromWords: async (words) => (await checking()).checkFromWords(words),
    chat: { group: "Make", omit: ["channel"], usage: "<url> [schedule]" },
    model: { propose: async () => (await checking()).proposeCheck },
    cli: "[url]",
    http: "POST /checks",
    mcp: {
      description: "Check a public site or port each minute, and alert the owner when it is down",
      destructive: false,
    },
    load: async () => (await checking()).check,
  }),
  prompt: writes({
    summary: "Have the model do something on a schedule",
    input: {
      when: text("Such as: weekdays at 8:30, every 6h, tomorrow 9am"),
      text: text("What to ask the model at each run"),
      sites: z.array(text("A host")).max(50).describe("The public sites that it may read, or * for any").optional(),
      channel: postTo,
    },
    example: '"weekdays at 8:30" "Sum up the top stories of news.example" --sites news.example',
    model: {
      description: "Make a job in which a model follows a prompt on a schedule",
      omit: ["channel"],
      propose: async () => (await prompting()).proposePrompt,
    },
    cli: "<when> <text>",
    http: "POST /prompts",
    load: async () => (await prompting()).prompt,
  }),
  edit: writes({
    summary: "Change a job's time or text",
    input: {
      job,
      when: text("The new time, as in tomorrow 9am or every 2h. A time of day alone keeps the days").optional(),
      text: text("The new text of a reminder or a prompt").optional(),
    },
    choices: { job: madeInChat },
    example: "tea-k3f9 tomorrow 9am text green tea",
    fromWords: async (words) => (await editing()).editFromWords(words),
    chat: { group: "Make" },
    model: { propose: async () => (await editing()).proposeEdit },
    cli: "<job>",
    http: "POST /jobs/:job/edit",
    mcp: { description: "Change the time or the text of a job that is not from jobs.yaml. The owner is told." },
    load: async () => (await editing()).edit,
  }),
  remove: writes({
    summary: "Remove a job made in chat",
    input: { job },
    choices: { job: madeInChat },
    chat: { group: "Make" },
    cli: "<job>",
    http: "DELETE /jobs/:job",
    mcp: { idempotent: true, openWorld: false },
    load: async () => (await controls()).remove,
  }),
  url: writes({
    summary: "Show the secret URLs of an expect job",
    input: { job, new: z.boolean().describe("Replace the key, so that the old URLs stop working").optional() },
    example: "backup",
    cli: "<job>",
    http: "POST /jobs/:job/url",
    mcp: false,
    revealsSecret: true,
    load: async () => (await import("./urls.ts")).url,
  }),
  timezone: writes({
    summary: "Show or set your zone",
    input: { zone: text("A region and city").optional() },
    choices: { zone: zoneNames },
    example: "Europe/Berlin",
    chat: { group: "Set up", readsWhenBare: true },
    cli: "[zone]",
    http: "PUT /timezone",
    mcp: { idempotent: true, openWorld: false },
    load: async () => (await controls()).timezone,
  }),
  owners: writes({
    summary: "List or remove owners",
    input: { remove: text("The id or name of an owner to remove").optional() },
    example: "remove telegram:123456789",
    chat: { group: "Set up", readsWhenBare: true },
    cli: "[remove...]",
    http: [{ at: "GET /owners", sets: { remove: undefined } }, { at: "DELETE /owners/:remove" }],
    mcp: false,
    load: async () => (await import("./owners.ts")).owners,
  }),
};

/** What makes sense only in a chat. The `ask` here asks the model, and the one above asks the owner. */
const CHAT_OPERATIONS = {
  help: reads({
    summary: "These commands",
    input: { command: text("The command to explain").optional() },
    choices: { command: (): string[] => MENU.map(({ name }) => name) },
    chat: { group: "Look" },
    load:
      async () =>
      (_, input): Answer =>
        help(MENU, input),
  }),
  ask: writes({
    summary: "Ask the model",
    input: {
      question: text("About your jobs, or something that you want done"),
      about: text("A run's number, or a job's id for its newest run").optional(),
    },
    choices: { about: runsOrJobs },
    fromWords: async (question) => ({ question }),
    example: "why did the backup fail?",
    chat: { group: "Make", neverTooOld: true },
    model: false,
    async load() {
      const { ask } = await import("./asking.ts");
      return (request, input): Answer => ask(request, input, TABLE);
    },
  }),
  forget: writes({
    summary: "Clear the model's memory",
    chat: { group: "Make", neverTooOld: true },
    load: async () => (await import("./assistant/memory.ts")).forget,
  }),
  here: writes({
    summary: "Name this chat as a channel",
    input: { name: text("The name that jobs use in to:") },
    example: "ops",
    chat: { group: "Set up" },
    load: async () => (await controls()).here,
  }),
  again: writes({
    summary: "Run a failed job again",
    input: { job, run: text("The number of the run that failed").optional() },
    chat: {},
    model: false,
    load: async () => (await running()).again,
  }),
  done: writes({
    summary: "Tick off a reminder",
    input: { run: text("Its number") },
    chat: {},
    load: async () => (await reminders()).done,
  }),
  choose: writes({
    summary: "Answer a question with one of its choices",
    input: { run: text("The run that asked"), choice: z.number().int().describe("The choice's number, from 1") },
    chat: {},
    model: false,
    load: async () => (await running()).choose,
  }),
  reply: writes({
    summary: "Answer a question in your own words",
    input: { run: text("The run that asked"), text: text("Your answer") },
    chat: {},
    model: false,
    load: async () => (await running()).reply,
  }),
  review: reads({
    summary: "Show a tool call that waits for you",
    input: { call: text("The code in its request") },
    chat: {},
    model: false,
    load: async () => (await import("./tool-calls.ts")).review,
  }),
  allow: writes({
    summary: "Confirm a tool call",
    input: { call: text("The code in its request") },
    chat: {},
    model: false,
    load: async () => (await import("./tool-calls.ts")).allow,
  }),
  deny: writes({
    summary: "Decline a tool call",
    input: { call: text("The code in its request") },
    chat: { neverTooOld: true },
    model: false,
    load: async () => (await import("./tool-calls.ts")).deny,
  }),
  snooze: writes({
    summary: "Put off a reminder",
    input: { run: text("Its number"), duration: length("10m") },
    chat: {},
    load: async () => (await reminders()).snooze,
  }),
};

/** What makes sense only over HTTP. */
const HTTP_OPERATIONS = {
  metrics: reads({
    summary: "Every job's figures, for Prometheus",
    http: "GET /metrics",
    contentType: "text/plain; version=0.0.4; charset=utf-8",
    load: async () => (await import("./prometheus.ts")).metrics,
  }),
  reportedRun: reads({
    summary: "The owner's answer to a reported question",
    input: { job, run: text('The runId that the report got, or "question" for the newest question') },
    http: [{ at: "GET /jobs/:job/results/:run", forSenders: true }],
    load: async () => (await reading()).reportedRun,
  }),
};

const named = (table: Record<string, Operation>) => Object.entries(table).map(([name, one]) => ({ ...one, name }));

export const TABLE: readonly Named[] = [...named(OPERATIONS), ...named(CHAT_OPERATIONS), ...named(HTTP_OPERATIONS)];
export const CHAT_COMMANDS: readonly Named[] = TABLE.filter(({ chat }) => chat);
/** The commands that menus and /help list, in their order. */
export const MENU: readonly Named[] = GROUPS.flatMap((group) => TABLE.filter(({ chat }) => chat?.group === group));
