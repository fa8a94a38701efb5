import { UserError } from "../../core/errors.ts";
import type { WatchTask } from "../../core/job.ts";
import type { Mask } from "../../secrets/mask.ts";
import { describeFile, formatOf, textOf, tidyLines } from "../../web/content.ts";
import type { WebResponse } from "../../web/exchange.ts";
import type { Entry } from "./feed.ts";
import { readJson } from "./json.ts";
import { applyPatterns } from "./patterns.ts";

export interface Reading {
  lines: string[];
  language?: string;
}

/** The lines that a watch cares about. Throws when the page has nothing where it should. */
export async function readLines(response: WebResponse, task: WatchTask, mask: Mask): Promise<Reading> {
  const blank = isBlank(response, task);
  const { lines, language }: Reading = blank ? { lines: [] } : await narrow(response, task);
  if (lines.length === 0 && !task.allowEmpty) {
    const narrowing = task.select ? `select: "${task.select}"` : task.json && `json: "${task.json}"`;
    const cause = narrowing ? `${narrowing} matches no text on the page.` : "The page has no text.";
    const scripts =
      formatOf(response) === "html" && !task.json ? " A page built by scripts needs allow.browser, in jobs.yaml." : "";
    throw new UserError(`${cause}${scripts} If that is normal, set allowEmpty: true in jobs.yaml.`);
  }
  return { lines: applyPatterns(lines.map(mask), (line) => line, task), language };
}

export async function readEntries(response: WebResponse, task: WatchTask, mask: Mask): Promise<Entry[]> {
  if (isBlank(response, task)) return [];
  const { readFeed } = await import("./feed.ts");
  const masked = readFeed(response).map(({ id, title, link }) => ({
    id,
    title: mask(title),
    link: link && mask(link),
  }));
  return applyPatterns(masked, ({ title }) => title, task);
}

function isBlank({ body }: WebResponse, { allowEmpty }: WatchTask): boolean {
  const blank = body.every((byte) => byte <= 0x20);
  if (blank && !allowEmpty)
    throw new UserError("The page is blank. If that is normal, set allowEmpty: true in jobs.yaml.");
  return blank;
}

async function narrow(response: WebResponse, { select, json }: WatchTask): Promise<Reading> {
  const format = formatOf(response);
  const language = response.headers["content-language"];
  if (json !== undefined || (format === "json" && !select))
    return forMachines(readJson(textOf(response), json), language);
  if (select || format === "html" || format === "xml") {
    const { readMarkup } = await import("../../web/html.ts");
    const page = readMarkup(response, { select });
    return { lines: page.lines, language: page.language ?? language };
  }
  return forMachines(format === "text" ? tidyLines(textOf(response)) : [describeFile(response)], language);
}

/** In JSON and plain text, a bare `1.085` is a decimal wherever its server stands. */
function forMachines(lines: string[], language?: string): Reading {
  return { lines, language: lines.every((line) => /(^|: )-?\d+\.\d+$|^\D*$/.test(line)) ? "en" : language };
}
