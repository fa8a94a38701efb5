import { z } from "zod";
import { UserError } from "../../core/errors.ts";
import type { Call, ToolShape } from "./conversation.ts";

const MAX_CALLS_PER_TURN = 10;

export interface Tool extends ToolShape {
  run(input: unknown): Promise<string> | string;
}

export function defineTool<Schema extends z.ZodType>(
  description: string,
  schema: Schema,
  run: (input: z.output<Schema>) => Promise<string> | string,
): Tool {
  return {
    description,
    schema,
    run(input) {
      const parsed = schema.safeParse(input);
      if (!parsed.success) throw new UserError(z.prettifyError(parsed.error));
      return run(parsed.data);
    },
  };
}

/** What to tell the model about the call at `index` of its turn. Its own mistakes are answers, not failures. */
export async function useTool(tools: Record<string, Tool>, { toolName, input }: Call, index: number): Promise<string> {
  if (index >= MAX_CALLS_PER_TURN) return `Error: only ${MAX_CALLS_PER_TURN} calls are made at a time.`;
  const tool = Object.hasOwn(tools, toolName) ? tools[toolName] : undefined;
  if (!tool) return `Error: there is no tool named ${toolName}.`;
  try {
    return await tool.run(input);
  } catch (error) {
    if (error instanceof UserError) return `Error: ${error.message}`;
    throw error;
  }
}
