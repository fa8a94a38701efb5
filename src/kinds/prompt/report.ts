import { z } from "zod";
import { errorMessage, UserError } from "../../core/errors.ts";
import { type Output, outputSchema, parseOutput } from "../../core/output.ts";
import { oneLine } from "../../text/text.ts";
import type { Conversation, ToolShape } from "./conversation.ts";
import { type Tool, useTool } from "./tools.ts";

/** Turns in which the model may use tools, before it must report. */
const MAX_TOOL_TURNS = 12;

const report: ToolShape = {
  description: "End the job with its result.",
  // Some servers refuse the recursive schema of a JSON value.
  schema: outputSchema.extend({ state: z.unknown().optional().describe("Any JSON value, for the next run") }),
};

type Turn = Awaited<ReturnType<Conversation["next"]>>;

/** Lets the model work until it reports. Resolves to nothing when `tokensLeft` runs out first. */
export async function workUntilReport(conversation: Conversation, granted: Record<string, Tool>, tokensLeft: number) {
  let repaired = false;
  for (let turns = 0; conversation.tokens < tokensLeft; turns++) {
    const tools = turns < MAX_TOOL_TURNS ? granted : {};
    const turn = await conversation.next({ ...tools, report });
    const { output, fault } = judge(turn, tools);
    if (output) return output;
    if (fault && repaired) throw new UserError(`The model gave no valid report, even when asked again. ${fault}`);
    // Nothing is done whose result the model could not be told.
    if (conversation.tokens >= tokensLeft) break;
    // Some servers refuse a user's message straight after a tool's, so our own words ride on the answers.
    const repair = fault && `${fault} Nothing was done. The job ends only with a valid call of the report tool.`;
    const notice = turns === MAX_TOOL_TURNS - 1 ? "\n\nYou have used all your turns. Call report now." : "";
    if (turn.calls.length === 0) conversation.say(repair + notice);
    for (const [index, call] of turn.calls.entries()) {
      conversation.answer(call, (repair ?? (await useTool(tools, call, index))) + notice);
    }
    repaired ||= fault !== undefined;
  }
  return undefined;
}

/** A turn is a valid report, a fault, or neither: calls of the tools that were offered. */
function judge({ text, calls, cutShort }: Turn, tools: Record<string, Tool>): { output?: Output; fault?: string } {
  if (cutShort) return { fault: "The answer was cut off at the model's length limit." };
  if (calls.length === 0)
    return { fault: text ? `The answer was plain text: "${oneLine(text, 120)}".` : "The answer was empty." };
  const stray = calls.find(({ toolName }) => toolName !== "report" && !Object.hasOwn(tools, toolName));
  if (stray) return { fault: `The tool "${oneLine(stray.toolName, 40)}" is not available.` };
  const call = calls.find(({ toolName }) => toolName === "report");
  if (!call) return {};
  if (calls.length > 1) return { fault: "The report came together with another call." };
  try {
    const output = parseOutput(call.input);
    // A model may put its news beside the call, or leave the arguments out. Neither may pass for silence.
    const isQuiet = output.silent && (output.status ?? "ok") === "ok";
    if (isQuiet || output.text?.trim() || output.title?.trim()) return { output };
    return { fault: "The report had no text, which only an ok report with silent: true may lack." };
  } catch (error) {
    return { fault: `${oneLine(errorMessage(error), 400)}.` };
  }
}
