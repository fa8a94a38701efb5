#!/usr/bin/env node
import { CommanderError } from "commander";
import { exitOnceWritten, explainFailure } from "./exit.ts";
import { program } from "./program.ts";

// A reader that has left, as `head` does, is no failure of ours.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// Left to Node, this would be printed unmasked.
process.on("uncaughtException", (error) => explainFailure(error).then(() => process.exit(1)));

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError ? error.exitCode && 2 : await explainFailure(error);
}
await exitOnceWritten();
