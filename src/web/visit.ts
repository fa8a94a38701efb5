import { isSuccess, type WebRequest, type WebResponse } from "./exchange.ts";
import type { Guard } from "./guard.ts";

/** Fetches a page, and lets its scripts run where the job has a browser. `awaited` is a selector to wait for. */
export async function visit(guard: Guard, request: WebRequest, signal: AbortSignal, awaited?: string) {
  const response: WebResponse = await guard.fetch(request, signal);
  const isPage =
    request.method === "GET" && isSuccess(response) && /html/i.test(response.headers["content-type"] ?? "");
  if (guard.reach.browser === "none" || !isPage) return response;
  const { render } = await import("./browser.ts");
  return render(guard, response, signal, awaited);
}
