import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import { Client, ProtocolError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { errorMessage, UserError } from "../core/errors.ts";
import type { Environment, RunContext } from "../core/execution.ts";
import { isObject } from "../core/json.ts";
import { endProcessesAfter } from "../host/end-processes.ts";
import { pathIn } from "../host/files.ts";
import { type Schema, withTypes } from "../llm/schema.ts";
import type { Tool } from "../llm/tools.ts";
import { createFetch } from "../net/fetch.ts";
import { networkFailure } from "../net/network.ts";
import { networkOf } from "../net/settings.ts";
import { createCapture, lastLines } from "../text/capture.ts";
import { head, oneLine } from "../text/text.ts";
import { systemClock, within } from "../time/clock.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../time/units.ts";
import type { Server } from "./definition.ts";

/** Long enough for `npx` or `uvx` to download a server on its first start. */
const START_LIMIT_MS = 2 * MINUTE_MS;
const CLOSE_LIMIT_MS = 2 * SECOND_MS;
const MAX_MESSAGE_BYTES = 10 * 2 ** 20;
const MAX_DESCRIPTION_LENGTH = 2000;
/** All that a server inherits of our environment. */
const INHERITED = /^(PATH|HOME|LANG|LC_ALL|TZ|TMPDIR|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY|(https?|no)_proxy)$/;

type Surroundings = Pick<RunContext, "home" | "env" | "mask" | "signal">;

export interface Connection {
  /** Every tool that the server has, by its name. */
  tools: Map<string, Tool>;
  close(): Promise<void>;
}

/** Starts or connects to an MCP server. Throws a UserError that says why that failed. */
export async function connect(name: string, server: Server, surroundings: Surroundings): Promise<Connection> {
  const { env, mask, signal } = surroundings;
  const transport = server.url ? httpTransport(server.url, server, env) : stdioTransport(server, surroundings);
  const stderr = createCapture();
  if (transport instanceof StdioClientTransport) (transport.stderr as Readable).on("data", stderr.add);
  // On stdio, asking for the newer protocol would start every server twice.
  const client = new Client(
    { name: "whileaway", version: "1" },
    { versionNegotiation: { mode: server.url ? "auto" : "legacy" } },
  );
  // Each request gets a signal of its own, so that listeners do not pile up on the run's.
  const limits = (timeout: number) => ({ timeout, signal: AbortSignal.any([signal]) });

  function problem(what: string, error: unknown): string {
    const { kind, reason } = networkFailure(error);
    const cause = server.url && kind === "unavailable" ? reason : oneLine(mask(errorMessage(error)), 300);
    return `The MCP server "${name}" ${what}: ${cause}\n${lastLines(mask(stderr.text()), 1000)}`.trim();
  }

  async function close(): Promise<void> {
    if (transport instanceof StdioClientTransport) {
      // The client ends only the process that it started, which is often a shell or `npx`.
      return endProcessesAfter(transport.pid, () => within(systemClock, CLOSE_LIMIT_MS, client.close()));
    }
    await within(systemClock, CLOSE_LIMIT_MS, transport.terminateSession()).catch(() => {});
    await client.close();
  }

  async function call(tool: string, input: unknown): Promise<string> {
    if (!isObject(input)) throw new UserError("The arguments must be a JSON object.");
    const result = await client.callTool({ name: tool, arguments: input }, limits(DAY_MS)).catch((error) => {
      // The model can mend a call that the server refused. Nothing mends a server that is gone, so that ends the run.
      throw error instanceof ProtocolError ? new UserError(error.message) : new Error(problem("failed", error));
    });
    const parts = result.content.map((part) => {
      if (part.type === "text") return part.text;
      if (part.type === "resource" && "text" in part.resource) return part.resource.text;
      return part.type === "resource_link" ? `${part.name} <${part.uri}>` : `[${part.type} left out]`;
    });
    const text = parts.join("\n") || (JSON.stringify(result.structuredContent) ?? "");
    if (result.isError) throw new UserError(text);
    return text;
  }

  try {
    await client.connect(transport, limits(START_LIMIT_MS));
    const listed = await client.listTools(undefined, limits(START_LIMIT_MS));
    const tools = listed.tools.map(({ name: tool, description = "", inputSchema }): [string, Tool] => [
      tool,
      {
        description: head(mask(description), MAX_DESCRIPTION_LENGTH),
        parameters: withTypes({ properties: {}, ...inputSchema } as Schema),
        run: (input) => call(tool, input),
      },
    ]);
    return { tools: new Map(tools), close };
  } catch (error) {
    await close();
    throw new UserError(problem(server.url ? "could not be used" : "did not start", error));
  }
}

function stdioTransport({ command = "", args, cwd, env }: Server, surroundings: Surroundings) {
  const inherited = Object.entries(surroundings.env).filter(([name]) => INHERITED.test(name));
  const folder = pathIn(surroundings.home, cwd);
  if (!existsSync(folder)) throw new UserError(`The folder ${folder} of an MCP server does not exist.`);
  return new StdioClientTransport({
    ...(args ? { command, args } : { command: "/bin/sh", args: ["-c", command] }),
    cwd: folder,
    env: { ...(Object.fromEntries(inherited) as Record<string, string>), ...env },
    stderr: "pipe",
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
}

function httpTransport(url: string, { headers }: Server, env: Environment) {
  // It follows no redirect, so the headers reach no other host.
  const send = createFetch(networkOf(env));
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: async (address, init) => bounded(await send(address, init)),
  });
}

function bounded(response: Response): Response {
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      bytes += chunk.length;
      if (bytes > MAX_MESSAGE_BYTES) throw new Error("Its answer is larger than 10 MiB.");
      stream.enqueue(chunk);
    },
  });
  const { body, status, statusText, headers } = response;
  return new Response(body?.pipeThrough(counter), { status, statusText, headers: [...headers] });
}
