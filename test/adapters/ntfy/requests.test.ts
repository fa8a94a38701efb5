import nock from "nock";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { createNtfyAdapter } from "../../../adapters/ntfy/adapter.ts";
import { startFakeNtfy } from "../../support/fake-ntfy.ts";

const ORIGIN = "http://127.0.0.1:8093";
const adapter = createNtfyAdapter({ url: `${ORIGIN}/ntfy`, token: "tk_secret" });
const send = (more = {}) => adapter.send("secret-topic", { part: { title: "备份 ✅", text: "done" }, ...more });

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

test("publishes JSON to the root, with the token", async () => {
  const body = { topic: "secret-topic", title: "备份 ✅", message: "done\n1/2", priority: 4, sequence_id: "7-1" };
  nock(ORIGIN).post("/ntfy/", body).matchHeader("authorization", "Bearer tk_secret").reply(200, { id: "abc" });
  expect(await send({ note: "1/2", priority: "high", nonce: "7:1" })).toEqual({ kind: "accepted", messageId: "abc" });
});

test.each([
  [429, 42901, "throttled"],
  [429, 42908, "misconfigured"],
  [429, 42909, "misconfigured"],
  [401, 40101, "misconfigured"],
  [403, 40301, "misconfigured"],
  [400, 40009, "misconfigured"],
  [404, 40401, "misconfigured"],
  [400, 40014, "rejected"],
  [413, 41303, "rejected"],
  [400, 40099, "rejected"],
  [500, 50001, "uncertain"],
])("%i with code %i is %s, and the reason holds no secret", async (status, code, kind) => {
  nock(ORIGIN).post("/ntfy/").reply(status, { code, error: "secret-topic tk_secret" });
  const attempt = await send();
  expect(attempt.kind).toBe(kind);
  expect(JSON.stringify(attempt)).not.toContain("secret");
});

test("waits as long as a proxy says", async () => {
  nock(ORIGIN).post("/ntfy/").reply(429, "slow down", { "retry-after": "120" });
  expect(await send()).toEqual({ kind: "throttled", waitMs: 120_000 });
});

test("a login page is not a delivery", async () => {
  nock(ORIGIN).post("/ntfy/").reply(200, "<h1>Sign in</h1>");
  expect(await send()).toMatchObject({ kind: "uncertain" });
});

test("a redirect is not followed", async () => {
  nock(ORIGIN)
    .post("/ntfy/")
    .reply(301, "", { location: `${ORIGIN}/other` });
  expect(await send()).toMatchObject({ kind: "misconfigured", reason: expect.stringContaining("NTFY_URL") });
});

test("a request that nock lets through reaches its server", async () => {
  const fake = await startFakeNtfy();
  nock.enableNetConnect(new URL(fake.url).host);
  onTestFinished(() => {
    nock.disableNetConnect();
    return fake.close();
  });
  const attempt = await createNtfyAdapter({ url: fake.url }).send("topic", { part: { text: "a" } });
  expect(attempt).toMatchObject({ kind: "accepted" });
});
