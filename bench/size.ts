import { execFileSync } from "node:child_process";
import { print } from "./measure.ts";

/** The build and the production dependencies as they stand in this checkout. */
export function size(): void {
  const output = (program: string, ...args: string[]) =>
    execFileSync(program, args, { encoding: "utf8" }).trim().split("\n");
  const [, ...packages] = output("npm", "ls", "--omit=dev", "--all", "--parseable");
  const totalMb = (...flags: string[]) =>
    Number.parseInt(`${output("du", "-sck", ...flags, "dist", "assets", ...packages).at(-1)}`, 10) / 1024;
  print(
    "Installed size, production, on disk",
    totalMb(),
    "MB",
    `its files hold ${totalMb("--apparent-size").toFixed(0)}`,
  );
}
