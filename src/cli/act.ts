import { runCommandLine } from "../commands/execute.ts";
import { openHome, runningBot, withCore } from "./open.ts";
import { printPage } from "./print.ts";

/** Runs one of the chat's commands, so that both read their words, and answer, alike. */
export async function act(home: string, words: string[]): Promise<void> {
  const config = openHome(home);
  const context = { config, by: "the command line", bot: runningBot(home) };
  printPage(await withCore(config, (core) => runCommandLine({ ...context, core }, words.join(" "))));
}
