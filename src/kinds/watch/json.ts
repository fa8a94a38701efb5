import { UserError } from "../../core/errors.ts";
import type { JsonValue } from "../../core/json.ts";
import { tidyLines } from "../../web/content.ts";

const MAX_DEPTH = 200;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const STEP = /\.([^.[\]]+)|\.?\[(?:(-?\d+|\*|)|"([^"]*)"|'([^']*)')\]/gy;

/** What `path` picks from JSON documents, as `key: value` lines. Keys are sorted, since their order means nothing. */
export function readJson(documents: JsonValue[], path = "$"): string[] {
  const picked = stepsOf(path).reduce((values, step) => values.flatMap((one) => pick(one, step)), documents);
  return picked.flatMap((value) => flatten(value, []));
}

/** Returns nothing for a text that is not JSON. A long number is kept as text, because parsing would round it. */
export function parseJson(text: string): JsonValue | undefined {
  const quoteLong = (token: string) => (/^-?[\d.]{16,}$/.test(token) && !/\..*0$/.test(token) ? `"${token}"` : token);
  try {
    const value = JSON.parse(text);
    return /[\d.]{16}/.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, quoteLong)) : value;
  } catch {
    return undefined;
  }
}

export function stepsOf(path: string): string[] {
  const rest = path.trim().replace(/^\$(?=$|[.[])|^\.$/, "");
  const dotted = /^[^.[]/.test(rest) ? `.${rest}` : rest;
  const steps = [...dotted.matchAll(STEP)];
  if (steps.map(([step]) => step).join("") !== dotted) {
    throw new UserError(`json: "${path}" is not a path. Write it like data.items[0].price or items[*].name.`);
  }
  return steps.map(([, key, index, quoted, singleQuoted]) => key ?? quoted ?? singleQuoted ?? (index || "*"));
}

function pick(value: JsonValue, step: string): JsonValue[] {
  if (value === null || typeof value !== "object") return [];
  if (step === "*") return Object.values(value);
  if (Array.isArray(value) && step === "length") return [value.length];
  const key = Array.isArray(value) && /^-\d+$/.test(step) ? String(value.length + Number(step)) : step;
  return Object.hasOwn(value, key) ? [Reflect.get(value, key)] : [];
}

/** Positions in an array are left out, or one new item would change every line after it. */
function flatten(value: JsonValue, keys: string[], depth = 0): string[] {
  if (depth > MAX_DEPTH) throw new UserError(`The JSON nests more than ${MAX_DEPTH} deep.`);
  const label = keys.length > 0 ? `${keys.join(".")}: ` : "";
  if (value === null || typeof value !== "object") return tidyLines(`${label}${value}`);
  const entries = Object.entries(value);
  if (entries.length === 0) return [`${label}${JSON.stringify(value)}`];
  if (Array.isArray(value)) return value.flatMap((item) => flatten(item, keys, depth + 1));
  entries.sort(([one], [other]) => (one < other ? -1 : 1));
  return entries.flatMap(([key, item]) => flatten(item, [...keys, key], depth + 1));
}
