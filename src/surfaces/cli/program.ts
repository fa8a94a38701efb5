import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";
import { chooseHome, existingHome } from "./home.ts";
import type { ReadingName } from "./read.ts";

const EXAMPLES = `
Examples:
  whileaway start                      run the bot (a demo, in an empty folder)
  whileaway init                       write a jobs.yaml and a .env to edit
  whileaway next "weekdays at 8:30"    try a schedule
  whileaway runbook backup             did it run, and did it arrive?
  whileaway pending --json             what has not arrived yet
  whileaway help report                a command's own options and examples

Exit codes: 0; 1 for a failed run or check; 2 for bad usage or configuration.`;

const require = createRequire(import.meta.url);

const JSON_OPTION = ["--json", "print JSON"] as const;
const CHANNEL_OPTION = ["--channel <name>", "only this channel (default: all)"] as const;

export const program = new Command("whileaway")
  .description("Runs scheduled jobs while you are away and brings the results to Telegram, Discord and your phone.")
  .option("--home <folder>", "where jobs.yaml and .env are (default: $WHILEAWAY_HOME, else the current folder)")
  .version(require("../../../../package.json").version)
  .configureHelp({
    showGlobalOptions: true,
    subcommandTerm: (it) => `${it.name()} ${it.usage().replace("[options]", "").trim()}`,
  })
  .addHelpText("after", EXAMPLES)
  .showHelpAfterError('Run "whileaway --help" for the commands, or "whileaway help COMMAND" for one of them.')
  .exitOverride();

const home = () => existingHome(program.opts().home);

function command(usage: string, summary: string, ...examples: string[]): Command {
  const added = program.command(usage).description(summary);
  const lines = examples.map((example) => `  whileaway ${added.name()} ${example}`);
  return lines.length > 0 ? added.addHelpText("after", ["", "Examples:", ...lines].join("\n")) : added;
}

function upTo(most: number): (typed: string) => number {
  return (typed) => {
    if (/^[1-9]\d*$/.test(typed) && Number(typed) <= most) return Number(typed);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

// Each command imports its code when it is called, so that none pays for another's libraries.

program.commandsGroup("Set up and run:");
command("start", "run the bot until it is stopped", "--home ~/whileaway").action(async () => {
  // Without this flag, Node 24 keeps the heap that starting needed for as long as the bot idles.
  (await import("node:v8")).setFlagsFromString("--optimize-for-size");
  await (await import("./start.ts")).start(home());
});
command("init", "write a commented jobs.yaml and .env, never over existing ones", "--systemd > whileaway.service")
  .option("--systemd", "print a systemd unit instead")
  .action(async ({ systemd }) => {
    if (systemd) (await import("./systemd.ts")).printUnit(home());
    else (await import("./init.ts")).init(chooseHome(program.opts().home));
  });
command("pair", "print a one-time code that makes its sender an owner").action(async () =>
  (await import("./pair.ts")).pair(home()),
);
command("check", "validate jobs.yaml and .env, offline")
  .option(...JSON_OPTION)
  .action(async (options) => (await import("./check.ts")).check(home(), options));
command("doctor", "check, then test the ledger, the tokens and the channels")
  .option(...JSON_OPTION)
  .action(async (options) => {
    process.exitCode = await (await import("./doctor.ts")).doctor(home(), options);
  });

program.commandsGroup("Read (changes nothing):");
const reading = (name: ReadingName, parameter: string, summary: string, ...examples: string[]) =>
  command(`${name} ${parameter}`.trim(), summary, ...examples)
    .option(...JSON_OPTION)
    .action(async function () {
      (await import("./read.ts")).read(home(), name, this.args.join(" "), this.opts());
    });
reading("jobs", "", "every job, with its last outcome and next run");
reading("pending", "", "what needs you, and what has not arrived");
reading("runbook", "<id>", "a job's schedule, history and recovery advice", "backup > backup.md");
reading("runs", "<id>", "a job's runs, newest first", "backup --json");
reading("result", "<run>", "one run in full; a job's id means its newest", "42", "backup");
reading("away", "[duration...]", "what happened since you last acted", "8h");
command(
  "next <schedule...>",
  "the coming times of a schedule",
  '"*/15 9-17 * * 1-5"',
  '"daily at 2:30" --tz America/New_York --from 2027-03-13',
)
  .option("--tz <zone>", "a time zone, such as Europe/Berlin (default: the host's)")
  .option("--from <time>", "count from this ISO date or time (default: now)")
  .option("--count <n>", "how many times", upTo(10_000), 5)
  .option(...JSON_OPTION)
  .action(async (words: string[], options) => (await import("./next.ts")).next(words.join(" "), options));

program.commandsGroup("Act (with or without a running bot):");
command("run <id>", "run a job now and print its outcome", "backup")
  .option("--json", "print the receipt as JSON")
  .action(async (id, options) => {
    process.exitCode = await (await import("./run.ts")).run(home(), id, options);
  });
const acting = (usage: string, summary: string, ...examples: string[]) =>
  command(usage, summary, ...examples).action(async function () {
    await (await import("./act.ts")).act(home(), [this.name(), ...this.args], this.opts());
  });
acting("pause <id> [duration...]", "skip a job's slots, for a while or until resumed", "backup 2d");
acting("resume <id>", "end a pause");
acting("retry [what]", "try undelivered messages again: all, or a job's, a run's or a channel's", "phone");
acting("hold [duration...]", "keep results waiting; alerts still go", "2h", "30m --channel ops").option(
  ...CHANNEL_OPTION,
);
acting("release", "end a hold").option(...CHANNEL_OPTION);
command("busy <duration|off...>", "say that a conversation is going on, or is over", "2m --channel me", "off")
  .option(...CHANNEL_OPTION)
  .action(async (words: string[], options) => (await import("./busy.ts")).busy(home(), words.join(" "), options));

program.commandsGroup("From elsewhere:");
command(
  "report <id> <command...>",
  "run a command and report it to an expect job",
  "offsite -- ./sync.sh --all",
  "offsite --url https://bot.example -- ./sync.sh",
)
  .usage("[options] <id> -- <command...>")
  .option("--url <url>", "the bot's HTTP address; the token is WHILEAWAY_HTTP_TOKEN (default: report to this home)")
  .addOption(new Option("--output <format>", "how to read what the command prints").choices(["text", "json"]))
  .action(async (id, command, options) => {
    process.exitCode = await (await import("./report.ts")).report({
      home: chooseHome(program.opts().home),
      id,
      command,
      ...options,
    });
  });
command("worker <name>", "run the jobs that name this worker", "nas --concurrency 2")
  .option("--concurrency <n>", "how many jobs at once", upTo(1000))
  .action(async (name, options) => {
    process.exitCode = await (await import("./worker.ts")).worker({ home: home(), name, ...options });
  });
