import { PROGRAM } from "../test/support/bot-process.ts";
import { DISCORD_USER, startFakeDiscord } from "../test/support/fake-discord.ts";
import { answerMs, elapsedMs, jobsYaml, medianOf, print, withRig } from "./measure.ts";
import { seedLedger } from "./seed.ts";

const RUNS_EACH = 200;
const jobsOf = (count: number) =>
  jobsYaml(count, (index) => ({ schedule: `${index % 60} 3 1 7 *`, command: `echo ${index}` }));
const CHAT = [
  "/pending",
  "/runbook job7",
  "/away",
  "/away 8h",
  "/jobs",
  "/result 5000",
  "/status",
  "/help",
  "/pause job7",
  "/remind in 9h tea",
];
const CLI = [
  "jobs",
  "pending",
  "runbook job7",
  "runs job7 --json",
  "away",
  "result 50",
  "check",
  "pause job7",
  "run job7",
  "next hourly",
];

export async function chat(): Promise<void> {
  for (const count of [50, 500]) {
    const discord = await startFakeDiscord();
    await withRig(jobsOf(count), async ({ home, telegram }) => {
      seedLedger(home.path, RUNS_EACH);
      home.start({ ...discord.env, DISCORD_OWNERS: DISCORD_USER });
      await Promise.all([telegram.ready(), discord.ready()]);
      for (const line of CHAT) {
        const onTelegram = await medianOf(15, () => answerMs(telegram.messages, () => telegram.say(line)));
        const onDiscord = await medianOf(15, () => answerMs(discord.messages, () => discord.say(line)));
        print(`${line}, ${count * RUNS_EACH} receipts`, onTelegram, "ms", `Discord ${onDiscord}`);
      }
    });
    await discord.close();
  }
}

export async function cli(): Promise<void> {
  for (const count of [10, 100]) {
    await withRig(jobsOf(count), async ({ home }) => {
      seedLedger(home.path, RUNS_EACH);
      const runMs = (args: string[]) =>
        medianOf(9, () =>
          elapsedMs(async () => {
            const { code, stderr } = await home.node(args).exited;
            if (code !== 0) throw new Error(`${args.join(" ")} failed: ${stderr}`);
          }),
        );
      const bare = `bare Node ${(await runMs(["-e", "0"])).toFixed(0)}`;
      for (const line of CLI)
        print(
          `whileaway ${line}, ${count} jobs`,
          await runMs([PROGRAM, ...line.split(" ")]),
          "ms",
          line === "jobs" ? bare : "",
        );
    });
  }
}
