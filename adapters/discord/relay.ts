import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { connect } from "../../src/net/connect.ts";
import type { Network } from "../../src/net/settings.ts";

/**
 * discord.js opens the gateway's WebSocket itself, and has no option for a proxy, a certificate authority or a slow
 * link. So we connect to the gateway, and hand discord.js a loopback URL that leads into that connection. The URL
 * has a random path and works once.
 */
export async function openRelay(network: Network, gateway: URL, signal: AbortSignal) {
  const upstream = await connect(network, gateway, { signal });
  const path = `/${randomUUID()}`;
  const server = createServer((_request, response) => response.writeHead(404).end());

  server.on("upgrade", ({ url = "", headers }, local) => {
    if (!url.startsWith(path)) return void local.destroy();
    server.close();
    const lines = Object.entries({ ...headers, host: gateway.host }).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${gateway.pathname}${url.slice(path.length)} HTTP/1.1\r\n${lines.join("")}\r\n`);
    // When either side fails, both are destroyed, and discord.js reports the lost connection.
    pipeline(local, upstream, local, () => {});
  });

  function close(): void {
    server.close();
    upstream.destroy();
  }

  await once(server.listen(0, "127.0.0.1"), "listening").catch((error) => {
    close();
    throw error;
  });
  return { url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, close };
}
