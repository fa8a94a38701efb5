import { stripVTControlCharacters } from "node:util";
import { errorMessage } from "../../core/errors.ts";
import type { Execution } from "../../core/execution.ts";
import { parseOutput } from "../../core/output.ts";
import type { Evidence } from "../../core/result.ts";
import type { Mask } from "../../secrets/mask.ts";
import { type Capture, lastLines } from "../../text/capture.ts";
import { oneLine } from "../../text/text.ts";
import type { Exit } from "./child.ts";
import type { ExitOptions } from "./declaration.ts";

// A finished command becomes a result in two steps, because `whileaway report` takes the first on the machine where
// the command ran, and the bot takes the second with the job's settings.

/** How much of a failed command's output becomes the run's text. Both streams are also kept whole. */
const FAILURE_TEXT_LENGTH = 4000;
const WARNING_LENGTH = 600;
const WARNING_LINES = 12;

export type ExitRules = ExitOptions & { output?: "text" | "json" };

/** Reads what a command printed, without yet deciding whether it succeeded. */
export function readExit({ code, signal, stdout, stderr }: Exit, format: "text" | "json"): Execution {
  const evidence = signal ? { signal } : { exitCode: code ?? undefined };
  const observed = { evidence, stderr: printed(stderr) || undefined };
  if (format === "text") return { ...observed, output: { text: printed(stdout) } };
  try {
    return { ...observed, output: parseJsonOutput(stdout) };
  } catch (error) {
    return { ...observed, output: { status: "error", text: errorMessage(error) }, stdout: printed(stdout) };
  }
}

export function exitFailed({ exitCode, signal }: Evidence, { okExit = [0] }: ExitRules): boolean {
  return signal !== undefined || (exitCode !== undefined && !okExit.includes(exitCode));
}

/** Decides from the exit code and stderr whether a command failed, succeeded, or succeeded with a warning. */
export function judgeExit(execution: Execution, rules: ExitRules, mask: Mask): Execution {
  const { output, evidence = {}, stdout, stderr } = execution;
  const { stderr: onStderr = rules.output === "json" ? "ignore" : "warn" } = rules;
  if (exitFailed(evidence, rules)) {
    return asFailure(execution, mask, evidence.exitCode === 0 ? "Exit code 0 is not in the job's okExit." : undefined);
  }
  // The raw stdout is there only when it could not be read as JSON, and then the text says why.
  if (stdout !== undefined) return asFailure(execution, mask, oneLine(mask(output.text ?? ""), WARNING_LENGTH));
  if (!stderr || onStderr === "ignore" || (output.status ?? "ok") !== "ok") return execution;
  if (onStderr === "error") return asFailure(execution, mask, 'It wrote to stderr, and the job has "stderr: error".');
  return { ...execution, evidence: { ...evidence, warning: lastLines(mask(stderr), WARNING_LENGTH, WARNING_LINES) } };
}

/** The text of a failed command is the end of its stderr, or else of its stdout. */
export function asFailure(execution: Execution, mask: Mask, reason?: string): Execution {
  const { output, evidence, stderr, stdout = output.text ?? "" } = execution;
  // Masking comes before the cut, since half a secret would not be recognised.
  const end = lastLines(mask(stderr || stdout), FAILURE_TEXT_LENGTH);
  const text = [reason, end].filter(Boolean).join("\n");
  return {
    output: { ...output, status: "error", format: "text", text },
    evidence: { ...evidence, reason },
    stdout,
    stderr,
  };
}

/** The text as a terminal would leave it: without colour codes, and with only the last state of a redrawn line. */
function printed(capture: Capture): string {
  const raw = capture.text();
  const text = raw.includes("\u001b") ? stripVTControlCharacters(raw) : raw;
  const lastState = (line: string) => line.split("\r").findLast((state) => state.trim()) ?? "";
  return (text.includes("\r") ? text.split("\n").map(lastState).join("\n") : text).trimEnd();
}

function parseJsonOutput(stdout: Capture) {
  if (stdout.overflowed()) throw new Error("The JSON output is larger than 1 MiB.");
  try {
    return parseOutput(JSON.parse(stdout.text().trim() || "{}"));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // The parser's own message quotes a piece of the text, in which masking could miss a secret.
    throw new Error(`The output is not valid JSON: ${error.message.replace(/, (\.\.\.)?".*/s, "")}`);
  }
}
