import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type BotEnvironment, botPlatforms } from "../../config/environment.ts";
import { homePaths } from "../../config/home.ts";
import { UserError } from "../../core/errors.ts";

/** What to type. Under `npm start` or `npx`, the executable is on no PATH of the user's. */
export const PROGRAM = process.env.npm_execpath ? "npx whileaway" : "whileaway";

export function chooseHome(option: string | undefined): string {
  // An unset variable in a script must not send us to whatever folder that script is in.
  if (option === "") throw new UserError("--home is empty. Give it a folder.");
  const home = resolve(option ?? (process.env.WHILEAWAY_HOME || "."));
  if (existsSync(home) && !statSync(home).isDirectory()) {
    throw new UserError(`${home} is a file. The home is the folder that holds jobs.yaml.`);
  }
  return home;
}

export function existingHome(option: string | undefined): string {
  const home = chooseHome(option);
  if (existsSync(home)) return home;
  throw new UserError(`The home ${home} does not exist. Check the path, or make it with "whileaway init".`);
}

/** Whether nothing says that this folder is meant to be a home. */
export function isUnused(home: string, environment: BotEnvironment): boolean {
  const { jobs, store } = homePaths(home);
  return botPlatforms(environment).length === 0 && !existsSync(jobs) && !existsSync(store);
}
