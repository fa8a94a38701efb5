import { expect, onTestFinished, test } from "vitest";
import { DISCORD_CHANNEL } from "../support/fake-discord.ts";
import { startFakeModel } from "../support/fake-model.ts";
import { until } from "../support/fake-server.ts";
import { lacksProxy, PROXY_PASSWORD, startProxy } from "../support/proxy.ts";
import { createStage } from "../support/stage.ts";
import { startSite } from "../web/site.ts";

const JOBS = `jobs:
  leak: { command: "echo proxy password ${PROXY_PASSWORD} here", to: [me, ops, phone] }
  page: { watch: "https://site.fake.test/" }
  plain: { watch: "http://site.fake.test/" }
  look: { prompt: Look., allow: { sites: [site.fake.test] } }
  roam: { prompt: Look., allow: { sites: ["*"] } }
`;

test.skipIf(lacksProxy)("every client works through a proxy and a private authority named in .env", async () => {
  const [site, monitor, model] = await Promise.all([startSite({ "/": "A" }), startSite({ "/": "" }), startFakeModel()]);
  onTestFinished(() => model.close());
  // Only the proxy knows these names.
  const { home, telegram, discord, ntfy } = await createStage(JOBS, {
    ...model.env,
    TELEGRAM_API_ROOT: "https://telegram.fake.test",
    DISCORD_API_ROOT: "https://discord.fake.test/api",
    NTFY_URL: "https://ntfy.fake.test",
    MODEL_BASE_URL: "https://model.fake.test/v1",
    WHILEAWAY_PING_URL: "https://monitor.fake.test/",
  });
  discord.gateway.url = "wss://gateway.fake.test";
  const servers = {
    telegram,
    discord,
    gateway: discord,
    ntfy,
    site,
    monitor,
    model: { url: model.env.MODEL_BASE_URL },
  };
  const hosts = Object.fromEntries(Object.entries(servers).map(([name, { url }]) => [`${name}.fake.test`, url]));
  const proxy = await startProxy(hosts);
  home.write("ca.pem", proxy.authority);
  home.write(".env", `HTTPS_PROXY=${proxy.url}\nHTTP_PROXY=${proxy.url}\nNODE_EXTRA_CA_CERTS=ca.pem\n`);
  const bot = home.start();

  await discord.say("/jobs");
  await discord.waitFor("roam");
  telegram.say("/run leak");
  for (const chat of [telegram, discord, ntfy]) await chat.waitFor("[masked] here");
  expect(discord.messages.at(-1).target).toBe(DISCORD_CHANNEL);

  for (const text of ["A", "B"]) {
    site.pages["/"] = text;
    await Promise.all(["page", "plain"].map((id) => home.cli("run", id)));
  }
  await until(() => telegram.messages.filter(({ text }) => text.includes("- A\n+ B")).length === 2);

  const fetching = (...urls) => ({ calls: urls.map((url) => ["fetch", { url }]) });
  const report = { calls: [["report", { text: "Seen." }]] };
  const toolAnswers = () =>
    model.requests.at(-1).messages.flatMap(({ role, content }) => (role === "tool" ? content : []));
  model.script(fetching("https://site.fake.test/", "https://monitor.fake.test/secret"), report);
  await home.cli("run", "look");
  expect(toolAnswers()).toEqual([expect.stringMatching(/200.*B/s), expect.stringContaining("allow.sites")]);
  model.script(fetching(`${monitor.url}/secret`), report);
  await home.cli("run", "roam");
  expect(toolAnswers()).toEqual([expect.stringContaining("private address")]);

  await until(() => monitor.visits.length);
  expect(monitor.visits.map(({ url }) => url)).not.toContain("/secret");
  expect(new Set(proxy.seen)).toEqual(
    new Set([...Object.keys(hosts).map((host) => `CONNECT ${host}:443`), "GET site.fake.test"]),
  );
  expect((await bot.kill()).code).toBe(0);
  expect(bot.printed()).not.toContain(PROXY_PASSWORD);
});
