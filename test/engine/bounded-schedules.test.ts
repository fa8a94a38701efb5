import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

const worldWith = (schedule) => createWorld({ at: "2027-01-06T10:00Z", jobs: [{ id: "a", schedule, run: () => {} }] });
const summary = (world) =>
  world.runs("a").map(({ slot, status, slots }) => `${new Date(slot).toISOString().slice(5, 10)} ${status} ${slots}`);

test("every other week keeps its weeks across a restart, and counts only those as missed", async () => {
  const world = worldWith("every other tuesday at 9am");
  await world.pass("7d");
  await world.restart("36d");
  await world.pass("7d");
  expect(summary(world)).toEqual(["01-12 ok 1", "01-26 missed 2", "02-23 ok 1"]);
});

test("a length counts from when the bot first saw the schedule, and nothing is missed after its end", async () => {
  const world = worldWith("daily at 9am for 4 days");
  await world.pass("2d");
  await world.restart("10d");
  await world.pass("5d");
  expect(summary(world)).toEqual(["01-07 ok 1", "01-08 ok 1", "01-09 missed 2"]);
});
