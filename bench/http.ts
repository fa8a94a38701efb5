import { Pool } from "undici";
import { freePort } from "../test/support/free-port.ts";
import { elapsedMs, jobsYaml, medianOf, print, withRig } from "./measure.ts";

const TOKEN = "benchmark-token-0123456789";
const CONNECTIONS = 16;

export async function http(): Promise<void> {
  const port = await freePort();
  const env = { WHILEAWAY_HTTP: `${port}`, WHILEAWAY_HTTP_TOKEN: TOKEN };
  const measure: Parameters<typeof withRig<void>>[1] = async ({ home, telegram }) => {
    home.start();
    await telegram.ready();
    const pool = new Pool(`http://127.0.0.1:${port}`, { connections: CONNECTIONS });
    async function call(method: "GET" | "POST" | "PUT" | "DELETE", path: string, body?: string, key?: string) {
      const headers = {
        authorization: `Bearer ${TOKEN}`,
        "content-type": "text/plain",
        ...(key && { "idempotency-key": key }),
      };
      const answer = await pool.request({ method, path, body, headers });
      const text = await answer.body.text();
      if (answer.statusCode >= 300) throw new Error(`${method} ${path}: ${text}`);
    }
    const callMs = (...request: Parameters<typeof call>) => medianOf(9, () => elapsedMs(() => call(...request)));

    let posted = 0;
    for (const total of [1000, 10_000]) {
      const count = total - posted;
      const post = async () => {
        while (posted < total)
          await call("POST", `/jobs/job${++posted % 10}/results`, `Result ${posted}`, `key-${posted}`);
      };
      const tookMs = await elapsedMs(() => Promise.all(Array.from({ length: CONNECTIONS }, post)));
      print(`POST results, durable, up to ${total} waiting`, (1000 * count) / tookMs, "a second");
      for (const path of ["/pending", "/jobs/job1/runbook", "/healthz"])
        print(`GET ${path}, ${total} waiting`, await callMs("GET", path), "ms");
    }
    for (const size of [100, 100_000, 1_000_000]) {
      print(
        `POST one result of ${size} bytes`,
        await callMs("POST", "/jobs/job0/results", "a line\n".repeat(size / 7)),
        "ms",
      );
    }
    print("PUT /busy", await callMs("PUT", "/busy"), "ms");
    print("DELETE /busy", await callMs("DELETE", "/busy"), "ms");
    await pool.close();
  };
  await withRig(
    jobsYaml(10, () => ({ expect: true })),
    measure,
    env,
  );
}
