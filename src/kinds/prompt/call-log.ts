import { errorMessage } from "../../core/errors.ts";
import type { RunContext } from "../../core/execution.ts";
import { mapStrings, mapValues } from "../../core/json.ts";
import type { ToolCall } from "../../core/result.ts";
import type { Call } from "../../llm/conversation.ts";
import { Declined, StoppedWhileWaiting, type Tools } from "../../llm/tools.ts";
import { oneLine } from "../../text/text.ts";

const SHOWN_INPUT_LENGTH = 1000;
const SHOWN_RESULT_LENGTH = 300;

/** Puts each tool call on the run's record, before it is made and again when it has ended. */
export function createCallLog({ mask, onToolCall }: RunContext) {
  const calls: ToolCall[] = [];
  const shown = (text: string) => oneLine(mask(text), SHOWN_RESULT_LENGTH);

  function note(call: ToolCall, change: Partial<ToolCall> = {}): ToolCall {
    if (!calls.includes(call)) calls.push(call);
    onToolCall?.(Object.assign(call, change));
    return call;
  }

  function begin(tool: string, input: unknown, outcome: ToolCall["outcome"]): ToolCall {
    const json = mask(JSON.stringify(mapStrings(input, mask)));
    return note({ tool: oneLine(mask(tool), 64), input: oneLine(json, SHOWN_INPUT_LENGTH), outcome });
  }

  return {
    recording: (tools: Tools): Tools =>
      mapValues(tools, (tool, name) => ({
        ...tool,
        async run(input) {
          const call = begin(name, input, "started");
          try {
            const result = await tool.run(input);
            note(call, { outcome: "ok", result: shown(result) });
            return result;
          } catch (error) {
            const wasMade = !(error instanceof Declined || error instanceof StoppedWhileWaiting);
            note(call, { outcome: wasMade ? "error" : "not made", result: shown(errorMessage(error)) });
            throw error;
          }
        },
      })),

    /** For a call of a tool that the job does not have. */
    noteUnavailable: ({ name, input }: Call) =>
      note(begin(name, input, "not made"), { result: "The job has no such tool." }),

    /** The tools that were called and may have changed something. Only our own `fetch` is known not to. */
    actions: () => [
      ...new Set(
        calls.filter(({ tool, outcome }) => tool !== "fetch" && outcome !== "not made").map(({ tool }) => tool),
      ),
    ],

    /** Says which tool failed every time that it was called, if one did. */
    lastingFailure(): string | undefined {
      const hasWorked = (name: string) => calls.some(({ tool, outcome }) => tool === name && outcome === "ok");
      const failed = calls.findLast(({ tool, outcome }) => outcome === "error" && !hasWorked(tool));
      return failed && `The model reported nothing, but its calls of ${failed.tool} failed: ${failed.result}`;
    },
  };
}
