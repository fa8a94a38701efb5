import { lazy } from "../../host/lazy.ts";
import { createMask } from "../../secrets/mask.ts";
import { describeFile, formatOf, textOf } from "../../web/content.ts";
import type { WebResponse } from "../../web/exchange.ts";
import type { Secrets } from "../../web/logins.ts";

const loadHtml = lazy(() => import("../../web/html.ts"));

/** A response as a model reads it, with its links and without our secrets. It runs on a thread. */
export default async function pageText({ response, secrets }: { response: WebResponse; secrets: Secrets }) {
  const format = formatOf(response);
  const mask = createMask(...secrets);
  if (format !== "html") return mask(format === "binary" ? describeFile(response) : textOf(response));
  const { readMarkup } = await loadHtml();
  return mask(readMarkup(response, { links: true }).lines.join("\n"));
}
