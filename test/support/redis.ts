import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { until } from "./fake-server.ts";
import { freePort } from "./free-port.ts";

export const HAS_REDIS = spawnSync("redis-server", ["--version"]).status === 0;

if (!HAS_REDIS) process.stderr.write("redis-server is not installed, so the tests of workers are skipped.\n");

/** A real server on loopback, which can go down and come back on the same port, with its data or without. */
export async function startRedis(password?: string) {
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), "whileaway-redis-"));
  const url = `redis://${password ? `:${password}@` : ""}127.0.0.1:${port}`;
  let server: ChildProcess | undefined;

  async function up(): Promise<void> {
    const settings = { port, bind: "127.0.0.1", dir: folder, save: "", requirepass: password ?? "" };
    let printed = "";
    server = spawn(
      "redis-server",
      Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]),
    );
    server.stdout?.on("data", (text) => (printed += text));
    await until(() => printed.includes("Ready to accept connections"));
  }

  async function ask<T>(question: (client: Redis) => Promise<T>): Promise<T> {
    const client = new Redis(url);
    return question(client).finally(() => client.disconnect());
  }

  async function down({ keepData = false } = {}): Promise<void> {
    if (keepData) await ask((client) => client.save());
    if (server?.kill("SIGKILL")) await once(server, "exit");
    server = undefined;
  }

  await up();
  return {
    url,
    up,
    down,
    ask,
    async close() {
      await down();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
