import { Command } from "commander";

export function createProgram(): Command {
  const program = new Command("whileaway").option("--home <folder>").exitOverride();
  program.command("start").action(async () => {
    const { start } = await import("./start.ts");
    await start(program.opts().home ?? process.env.WHILEAWAY_HOME ?? ".");
  });
  return program;
}
