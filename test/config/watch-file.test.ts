import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchFile } from "../../src/config/watch-file.ts";
import { makeHome } from "./home-folder.ts";

test("an edit that the file system does not report is still noticed", () => {
  // The test never yields, so no event from the file system can arrive.
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const path = join(makeHome({ "jobs.yaml": "jobs:\n" }), "jobs.yaml");
  const saved = vi.fn();
  onTestFinished(watchFile(path, saved, expect.unreachable));
  vi.advanceTimersByTime(60_000);
  expect(saved).toHaveBeenCalledTimes(1);
  writeFileSync(path, "jobs: {}\n");
  vi.advanceTimersByTime(11_000);
  expect(saved).toHaveBeenCalledTimes(2);
});
