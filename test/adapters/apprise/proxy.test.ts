import { expect, test } from "vitest";
import { createAppriseAdapter } from "../../../adapters/apprise/adapter.ts";
import { isInstalled } from "../../support/apprise.ts";
import { lacksProxy, startProxy } from "../../support/proxy.ts";
import { startSite } from "../../web/site.ts";

test.skipIf(lacksProxy || !isInstalled("apprise"))("apprise goes through the proxy, except to loopback", async () => {
  const service = await startSite({ "/": "" });
  const proxy = await startProxy({ "push.fake.test": service.url });
  const adapter = createAppriseAdapter({ env: { PATH: process.env.PATH, HTTP_PROXY: proxy.url } });
  for (const host of ["push.fake.test", service.host]) {
    expect(await adapter.send(`json://${host}/`, { part: { text: "done" } })).toMatchObject({ kind: "accepted" });
  }
  expect(service.visits).toHaveLength(2);
  expect(proxy.seen).toEqual(["POST push.fake.test"]);
});
