import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createNtfyAdapter } from "../../../adapters/ntfy/adapter.ts";
import { render } from "../../../adapters/ntfy/render.ts";
import { pageRows } from "../../../src/text/page-rows.ts";
import { textOf } from "../../../src/text/rows.ts";
import { anyPage, holdsInOrder, SEEDED, textPage } from "../../support/any-text.ts";
import { ntfyProblem, startFakeNtfy } from "../../support/fake-ntfy.ts";

async function start(options = {}) {
  const fake = await startFakeNtfy(options);
  onTestFinished(fake.close);
  const adapter = createNtfyAdapter({ url: fake.url });
  return { fake, adapter, send: (more = {}) => adapter.send("topic", { part: { text: "hello" }, ...more }) };
}

test("the page's title is the notification's", () => {
  expect(render(textPage("a"))).toEqual([{ title: "Title", text: "a" }]);
});

test("a title alone is the message", () => {
  expect(render({ title: "Tea", blocks: [] })).toEqual([{ text: "Tea" }]);
});

test("alerts pop up and quiet messages make no sound", async () => {
  const { fake, send } = await start();
  for (const priority of ["high", undefined, "quiet"]) await send({ priority });
  expect(fake.messages.map(({ priority }) => priority)).toEqual([4, 3, 2]);
});

test("a server that is down has certainly not sent, and the probe sees it return", async () => {
  const { fake, adapter, send } = await start();
  await fake.down();
  expect(await send()).toMatchObject({ kind: "unavailable" });
  expect(await adapter.probe("topic")).toBe("connection refused");
  await fake.up();
  expect(await adapter.probe("topic")).toBeUndefined();
  expect(fake.messages).toEqual([]);
});

test.each(["accept-then-reset", { status: 502, html: true }])("%j is possibly sent, and tried once", async (fault) => {
  const { fake, send } = await start();
  fake.fail(fault);
  expect(await send()).toMatchObject({ kind: "uncertain" });
  expect(fake.requests).toHaveLength(1);
});

test("the burst that the limits allow passes the server's", async () => {
  const { fake, adapter, send } = await start({ rateLimits: true });
  const [{ burst }] = adapter.limits("topic");
  await Promise.all(Array.from({ length: burst }, () => send()));
  expect(fake.messages).toHaveLength(burst);
});

test("the parts of any page are accepted with the longest note, and hold all of it", () => {
  const property = fc.property(anyPage, (page) => {
    const parts = render(page);
    for (const { title, text } of parts) {
      const names = { topic: "t".repeat(64), sequence_id: "s".repeat(25) };
      expect(ntfyProblem({ ...names, title, priority: 3, message: `${text}\n${'"'.repeat(100)}` })).toBeUndefined();
    }
    const whole = [parts[0].title, ...parts.map(({ text }) => text)].join("");
    expect(holdsInOrder(whole, textOf(pageRows(page).flatMap(({ runs }) => runs)))).toBe(true);
  });
  fc.assert(property, SEEDED);
});
