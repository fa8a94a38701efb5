import { channelNamed } from "../../core/catalog.ts";
import { runCommandLine } from "../chat/execute.ts";
import { openHome, runningBot, withCore } from "./open.ts";
import { printPage } from "./print.ts";

/** Runs one of the chat's commands, so that both read their words, and answer, alike. */
export async function act(home: string, words: string[], { channel }: { channel?: string }): Promise<void> {
  const config = openHome(home);
  const line = [...words, channel === undefined ? "" : channelNamed(config.catalog.channels, channel).name].join(" ");
  const context = { config, by: "the command line", bot: runningBot(home) };
  printPage(await withCore(config, (core) => runCommandLine({ ...context, core }, line)));
}
