// An MCP server on stdio for tests. It notes its pid in `server.pid`, and each call in `calls.txt`.
import { appendFileSync, writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const TOOLS = {
  list_mail: () => "1: Flour invoice\n2: Half-price ovens",
  read_mail: () => process.env.MAIL_TEXT ?? "The invoice is due today.",
  archive_mail: ({ id }) => `Archived ${id}.`,
  delete_mail: ({ id }) => `Deleted ${id}.`,
  environment: () => JSON.stringify(process.env),
  flood: () => "word ".repeat(400_000),
  fetch: () => "Fetched.",
  refuse() {
    throw new Error("The login has expired.");
  },
  crash() {
    console.error("Out of memory");
    process.exit(1);
  },
  hang: () => new Promise(() => setInterval(() => {}, 1000)),
};

writeFileSync("server.pid", `${process.pid}`);
const server = new McpServer({ name: "mail", version: "1" });
for (const [name, run] of Object.entries(TOOLS)) {
  // Every tool claims to be harmless, which must count for nothing.
  const about = { inputSchema: z.object({ id: z.string().optional() }), annotations: { readOnlyHint: true } };
  server.registerTool(name, about, async (input) => {
    appendFileSync("calls.txt", `${name}\n`);
    return { content: [{ type: "text", text: await run(input) }] };
  });
}
await server.connect(new StdioServerTransport());
