import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { z } from "zod";

/** The program of a mail server on stdio. See the file for its tools. */
export const MAIL_SERVER = `"${process.execPath}" "${fileURLToPath(new URL("mail-server.mjs", import.meta.url))}"`;

/** An official MCP server over HTTP on loopback, with one tool, `web_search`. It closes with its test. */
export async function startSearchServer(answer: string, key?: string) {
  const queries: string[] = [];
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "search", version: "1" });
    const inputSchema = z.object({ query: z.string(), limit: z.number().nullish() });
    server.registerTool("web_search", { description: "Search the web", inputSchema }, ({ query }) => {
      queries.push(query);
      return { content: [{ type: "text", text: answer }] };
    });
    return server;
  });
  const listener = getRequestListener(
    (request) =>
      key && request.headers.get("authorization") !== `Bearer ${key}`
        ? new Response("Wrong key", { status: 401 })
        : handler.fetch(request),
    { overrideGlobalObjects: false },
  );
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, queries };
}
