import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { print } from "./measure.ts";

function bytesOf(path: string): number {
  const stats = lstatSync(path);
  if (!stats.isDirectory()) return stats.size;
  // A nested package is listed by npm in its own right.
  return readdirSync(path).reduce((sum, name) => sum + (name === "node_modules" ? 0 : bytesOf(join(path, name))), 0);
}

/** The build and the production dependencies as they stand in this checkout. */
export function size(): void {
  const [, ...packages] = execFileSync("npm", ["ls", "--omit=dev", "--all", "--parseable"], { encoding: "utf8" })
    .trim()
    .split("\n");
  print(
    "Installed size, production",
    ["dist", ...packages].reduce((sum, path) => sum + bytesOf(path), 0) / 2 ** 20,
    "MB",
  );
}
