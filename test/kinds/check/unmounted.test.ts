import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tryCheck } from "./try.ts";

vi.mock("node:fs/promises", { spy: true });

test("the empty folder of a disk that is not mounted does not pass for the disk above it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "whileaway-disk-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "my films"));
  const fstab = `UUID=1 / ext4 defaults 0 1\n# /dev/sdc1 ${folder} ext4\nnas:/films\t${folder}/my\\040films/ nfs nofail\n`;
  vi.mocked(readFile).mockResolvedValue(fstab);
  const found = async (disk) => (await tryCheck({ disk, maxUsed: "99%" })).text;
  expect(await found(join(folder, "my films"))).toContain("Found: nothing is mounted there");
  expect(await found(folder)).toContain("% used");
});
