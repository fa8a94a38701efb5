import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadEnvironment } from "../../src/config/environment.ts";
import { createHome } from "../support/bot-process.ts";
import { createStage } from "../support/stage.ts";

function homeWith(files) {
  const home = createHome();
  onTestFinished(home.close);
  for (const [name, text] of Object.entries(files)) home.write(name, text);
  return home;
}

test("a saved .env reaches the next run and interrupts none, and a bad save changes nothing", async () => {
  const jobs = `jobs:
  slow: { command: "until [ -e go ]; do sleep 0.1; done; echo slow saw $PLACE" }
  show: { command: "echo now $PLACE $DBPASS" }
  greet: { message: "Hello \${PLACE}" }
`;
  const { home, telegram } = await createStage(jobs, { DISCORD_BOT_TOKEN: "" });
  home.write(".env", "PLACE=attic\n");
  home.start();
  telegram.say("/run slow");
  await expect.poll(async () => (await home.json("runs", "slow"))[0]?.status, { timeout: 30_000 }).toBe("running");

  home.write(".env", "PLACE=cellar\nDBPASS=correct-horse\nMODEL_NAME=other\n");
  expect((await telegram.waitFor("needs a restart")).text).toContain("MODEL_NAME");
  telegram.say("/run show");
  await telegram.waitFor("now cellar [masked]");
  home.write("go", "");
  await telegram.waitFor("slow saw attic");

  home.write(".env", "DBPASS=correct-horse\n");
  expect((await telegram.waitFor(".env was not reloaded")).text).toContain("PLACE");
  rmSync(join(home.path, ".env"));
  await telegram.waitFor("gone or empty");
  telegram.say("/run greet");
  await telegram.waitFor("Hello cellar");
});

test("a job that names a new variable loads once .env has it, and an owner can be removed there", async () => {
  const { home, telegram } = await createStage("jobs:\n", { DISCORD_BOT_TOKEN: "", TELEGRAM_OWNERS: undefined });
  home.write(".env", "TELEGRAM_OWNERS=4242,7\n");
  home.start();
  await telegram.ready();
  home.write(
    "jobs.yaml",
    'channels: { me: "telegram:4242" }\njobs:\n  a: { schedule: "@reboot", message: "Hi ${WHO}" }\n',
  );
  await telegram.waitFor("jobs.yaml was not reloaded");
  home.write(".env", "TELEGRAM_OWNERS=4242\nWHO=Sam\n");
  await telegram.waitFor("Hi Sam");
  telegram.say("/status", { user: 7 });
  telegram.say("/status");
  await telegram.waitFor("Status");
  expect(telegram.messages.filter(({ target }) => target === "7")).toEqual([]);
});

test("a group hears of a bad edit, but not of the other channels that its problem names", async () => {
  const channels = 'channels: { team: "telegram:-100", job-hunt: "telegram:4242" }\n';
  const { home, telegram } = await createStage(`${channels}jobs:\n`, { DISCORD_BOT_TOKEN: "" });
  const bot = home.start();
  await telegram.ready();
  home.write("jobs.yaml", `${channels}jobs:\n  a: { message: hi, to: job-hunts }\n`);
  expect((await telegram.waitFor("was not reloaded")).text).not.toContain("job-hunt");
  await bot.waitFor("job-hunt");
});

test("a credential in a file is used and masked, and no command inherits it", async () => {
  const home = homeWith({
    ".env": "NTFY_TOKEN_FILE=token\nSHOP_KEY_FILE=key\nOTHER_SECRET_FILE=/no/such/file\n",
    token: "the-bots-own-token\n",
    key: "the-shops-own-key\r\n",
    "jobs.yaml": `jobs:
  a: { command: 'echo "[$NTFY_TOKEN$SHOP_KEY] \${#ASKED}"; cat token key', env: { ASKED: "\${SHOP_KEY}" } }`,
  });
  expect(loadEnvironment(home.path, {}).settings.NTFY_TOKEN).toBe("the-bots-own-token");
  expect((await home.json("run", "a")).text).toBe("[] 17\n[masked]\n[masked]");
});

test("a secret's file that is replaced is used and masked, with no save of .env", async () => {
  const jobs = `jobs:\n  a: { command: 'echo "length \${#GIVEN} $(cat key)"', env: { GIVEN: "\${SHOP_KEY}" } }`;
  const { home, telegram } = await createStage(jobs, { DISCORD_BOT_TOKEN: "" });
  home.write(".env", "SHOP_KEY_FILE=key\nMODEL_API_KEY_FILE=model\n");
  for (const name of ["key", "model"]) home.write(name, `the-first-${name}`);
  home.start();
  telegram.say("/run a");
  await telegram.waitFor("length 13 [masked]");
  for (const name of ["key", "model"]) home.write(name, `the-rotated-${name}`);
  expect((await telegram.waitFor("needs a restart")).text).toContain("MODEL_API_KEY");
  telegram.say("/run a");
  await telegram.waitFor("length 15 [masked]");
});

test("a variable whose file cannot be read is refused with that cause", async () => {
  const home = homeWith({ ".env": "SHOP_KEY_FILE=gone\n", "jobs.yaml": 'jobs:\n  a: { message: "${SHOP_KEY}" }' });
  expect((await home.cli("check")).stderr).toContain("SHOP_KEY_FILE gives it only if that file can be read");
});

test.each([
  [{ MODEL_API_KEY_FILE: "sk-pasted-here" }, /^MODEL_API_KEY_FILE: The file that it names does not exist\.$/],
  [{ MODEL_API_KEY_FILE: "empty" }, /is empty/],
  [{ MODEL_API_KEY_FILE: "text", MODEL_API_KEY: "another" }, /Both MODEL_API_KEY and MODEL_API_KEY_FILE/],
  [{ WHILEAWAY_QUEUE_URL_FILE: "text" }, /WHILEAWAY_QUEUE_URL_FILE: Write a whole URL/],
])("refuses %j", (env, message) => {
  const home = homeWith({ empty: "\n", text: "some text" });
  expect(() => loadEnvironment(home.path, env)).toThrow(message);
});
