import type { Visitor } from "./parse-quickly.ts";

const NAME = String.raw`[a-z_][\w-]*`;
const TEST = String.raw`[.#]${NAME}|\[${NAME}(?:[~|^$*]?=(?:[\w-]+|"[^"\\\]]*"|'[^'\\\]]*'))?\]`;
/** One step of a selector, such as `span.price`, with what leads to the next: a space, `>` or the end. */
const STEP = new RegExp(String.raw`(?=\S)(${NAME})?((?:${TEST})*)(?:\s*>\s*(?=\S)|\s+|$)`, "giy");

/**
 * Tells from a start tag alone whether its element may match the selector, so that the rest of a page need not be kept.
 * It says yes to more than those that match. It is undefined for a selector that has a list or a pseudo-class, or
 * looks at siblings.
 */
export function candidatesFor(selector: string): Visitor | undefined {
  const steps = [...selector.trim().matchAll(STEP)];
  const [, tag, tests = ""] = steps.at(-1) ?? [];
  if (steps.map(([step]) => step).join("") !== selector.trim() || steps.some(([, tag, tests]) => !tag && !tests))
    return undefined;
  // The class, the id or the attribute's name must stand in the tag, unless an entity hides it.
  const hint = new RegExp(`${/[\w-]+/.exec(tests)?.[0] ?? ""}|&`, "i");
  const name = tag?.toLowerCase();
  return { enter: (element, attributes) => (!name || element.name.toLowerCase() === name) && hint.test(attributes) };
}
