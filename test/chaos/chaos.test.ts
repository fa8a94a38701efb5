import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { picture } from "../support/picture.ts";
import { createRandom } from "../support/random.ts";
import { createStage } from "../support/stage.ts";
import { storm } from "./storm.ts";

const SEED = process.env.SEED ?? "1";
const SIZE =
  process.env.CHAOS === "full" ? { results: 10_000, kills: 100, jobs: 60 } : { results: 200, kills: 8, jobs: 20 };
const MOVED = { from: "-1", to: "-1001" };

// A result is its marks, one to a line. A long one has enough lines for several parts, or for a file.
const SCRIPT = `echo "$WHILEAWAY_JOB $WHILEAWAY_SLOT" >> ran.log
for line in $(seq $1); do printf '<%s %s %s>%s\\n' "$WHILEAWAY_JOB" "$WHILEAWAY_SLOT" $line "$2"; done`;
// This one's result is two files that hold its marks. Its next run overwrites them.
const FILES_SCRIPT = `marks=$(sh say.sh 2)
{ cat head.png; echo "$marks" | head -1; } > $WHILEAWAY_JOB.png
echo "$marks" | tail -1 > $WHILEAWAY_JOB.log
printf '{"text":"Files","files":["%s.png","%s.log"]}' $WHILEAWAY_JOB $WHILEAWAY_JOB`;
const FILE_JOBS = [10, 13, 14, 17];
const MARK = /<job\d+ \S+ \d+>/g;

function describeHome({ discord }) {
  const addresses = [
    (n) => `telegram:${1000 + n}`,
    (n) => `discord:${900000000000000000n + BigInt(n)}`,
    (n) => (n === 2 ? `telegram:${MOVED.from}` : `telegram:${-2000 - n}/7`),
    (n) => `discord:${900000000000000000n + BigInt(n)}`,
    (n) => `discord:${discord.webhookUrl(`${900000000000000000n + BigInt(n)}`)}`,
  ];
  const channels = { phone: "ntfy:topic" };
  const jobs = {};
  for (let n = 0; n < SIZE.jobs; n++) {
    channels[`chat${n}`] = addresses[n % addresses.length](n);
    const lines = { 0: 20, 1: 12, 3: 80 }[n] ?? 1;
    const to = [`chat${n}`, ...(n % 10 === 6 ? [`chat${n - 1}`] : []), ...(n === 8 ? ["phone"] : [])];
    const schedule = lines > 1 || n % 5 === 2 ? "every 5s" : "every 1s";
    jobs[`job${n}`] = { schedule, command: `sh say.sh ${lines} ${lines > 1 ? ".".repeat(300) : ""}`, to };
    if (FILE_JOBS.includes(n)) jobs[`job${n}`] = { schedule: "every 4s", command: "sh files.sh", output: "json", to };
  }
  return { keep: 100_000, channels, jobs };
}

const targetOf = (address) => address.replace(/^.*webhooks\/(\d+).*$|^\w+:/, "$1").replace(/^-1$/, MOVED.to);

/** Where a message holds results whole. A preview only points at its file. */
const marksOf = ({ text, files = [] }) =>
  `${text.includes("attached file") ? "" : text}${files.map(({ data }) => data)}`.match(MARK) ?? [];

function marksOwed({ jobId, slot, text }) {
  const inFiles = [1, 2].map((line) => `<${jobId} ${new Date(slot).toISOString()} ${line}>`);
  return text === "Files" ? inFiles : text.match(MARK);
}

function findFaults({ messages, requests }, killedAt) {
  const faultOf = new Map(requests.map(({ body, fault }) => [body, fault]));
  const seen = new Map();
  const wrong = [];
  let repeats = 0;
  for (const message of messages) {
    const earlier = marksOf(message).flatMap((mark) => seen.get(`${message.target} ${mark}`) ?? [])[0];
    for (const mark of marksOf(message)) seen.set(`${message.target} ${mark}`, message);
    if (!earlier) continue;
    repeats++;
    const unanswered = `${faultOf.get(earlier.body)}`.startsWith("accept-then");
    // An outage that cuts an answer off is always followed by a kill.
    const killed = killedAt.some((at) => at >= earlier.at - 100 && at <= message.at);
    if (!message.text.includes("may be a repeat")) wrong.push(`Not marked: ${message.text.slice(0, 200)}`);
    if (!unanswered && !killed) wrong.push(`No cause: ${message.text.slice(0, 200)}`);
  }
  return { arrived: [...seen.keys()], repeats, wrong };
}

test(`faults of every class and kill -9 lose nothing and repeat nothing unmarked (seed ${SEED})`, {
  timeout: 1_800_000,
}, async () => {
  const stage = await createStage("");
  const { home, telegram, discord, ntfy } = stage;
  const file = describeHome(stage);
  home.write("jobs.yaml", JSON.stringify(file));
  home.write("say.sh", SCRIPT);
  home.write("files.sh", FILES_SCRIPT);
  writeFileSync(join(home.path, "head.png"), picture());
  home.write("ran.log", "");
  telegram.state.moved.set(MOVED.from, MOVED.to);
  discord.state.nonceWindowMs = 3000;
  const started = () => readFileSync(join(home.path, "ran.log"), "utf8").split("\n").slice(0, -1);
  const query = (sql) => {
    const ledger = new Sqlite(home.ledger, { readonly: true });
    const rows = ledger.prepare(sql).all();
    ledger.close();
    return rows;
  };

  const enough = (kills) =>
    kills >= SIZE.kills &&
    query("SELECT 1 FROM runs WHERE status = 'ok'").length >= SIZE.results &&
    query("SELECT 1 FROM files").length >= SIZE.results / 20;
  const killedAt = await storm(stage, createRandom(SEED), enough);

  for (const job of Object.values(file.jobs)) job.enabled = false;
  home.write("jobs.yaml", JSON.stringify(file));
  const bot = home.start();
  const unfinished =
    "SELECT 1 FROM deliveries WHERE settledAt IS NULL UNION ALL SELECT 1 FROM runs WHERE finishedAt IS NULL";
  // What a platform refused waits for the owner's word.
  for (let round = 0; round < 200 && query(unfinished).length > 0; round++)
    await Promise.all([home.cli("retry"), sleep(2000)]);
  await bot.kill();

  const runs = query("SELECT jobId, status, slot, lastSlot, slots, text FROM runs ORDER BY jobId, slot");
  const results = runs.filter(({ status }) => status === "ok");
  const reports = [telegram, discord, ntfy].map((fake) => findFaults(fake, killedAt));
  const arrived = new Set(reports.flatMap(({ arrived }) => arrived));
  const owed = results.flatMap((run) =>
    file.jobs[run.jobId].to.flatMap((name) => marksOwed(run).map((mark) => `${targetOf(file.channels[name])} ${mark}`)),
  );
  const faults = [telegram, discord, ntfy].flatMap(({ requests }) => requests.filter(({ fault }) => fault));
  const repeats = reports.reduce((sum, { repeats }) => sum + repeats, 0);
  console.log(`${results.length} results, ${killedAt.length} kills, ${faults.length} faults, ${repeats} repeats`);

  expect(owed.filter((mark) => !arrived.has(mark)).slice(0, 10), "lost").toEqual([]);
  expect(reports.flatMap(({ wrong }) => wrong).slice(0, 10), "repeats").toEqual([]);
  expect(new Set(started()).size, "distinct slots started").toBe(started().length);
  expect(runs.filter(({ status }) => !["ok", "interrupted", "missed"].includes(status))).toEqual([]);
  const recorded = new Set(
    runs.flatMap(({ jobId, status, slot }) => (status === "missed" ? [] : `${jobId} ${new Date(slot).toISOString()}`)),
  );
  expect(
    started().filter((run) => !recorded.has(run)),
    "started with no receipt",
  ).toEqual([]);
  const everyMs = (jobId) => 1000 * Number.parseInt(file.jobs[jobId].schedule.slice(6), 10);
  const gaps = runs.filter(
    ({ jobId, slot }, at) => runs[at - 1]?.jobId === jobId && slot - runs[at - 1].lastSlot !== everyMs(jobId),
  );
  expect(gaps, "slots not accounted for").toEqual([]);
  expect(query(unfinished)).toEqual([]);
  expect(repeats).toBeGreaterThan(0);

  const withFiles = results.filter(({ text }) => text === "Files").length;
  expect(withFiles).toBeGreaterThan(0);
  expect(query("SELECT 1 FROM files")).toHaveLength(2 * withFiles);
  expect(query("SELECT id FROM files WHERE runId NOT IN (SELECT id FROM runs)"), "orphans").toEqual([]);
  const onDisk = readdirSync(join(home.path, ".whileaway"), { recursive: true });
  expect(
    onDisk.filter((name) => /\.(png|log)$/.test(name)),
    "orphans on disk",
  ).toEqual([]);
});
