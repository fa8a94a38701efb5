import { UserError } from "../../core/errors.ts";
import type { JsonValue } from "../../core/json.ts";
import { tidyLines } from "../../web/content.ts";

const MAX_DEPTH = 200;
const STEP = /\.([^.[\]]+)|\.?\[(?:(-?\d+|\*|)|"([^"]*)"|'([^']*)')\]/gy;

/** What `path` picks from a JSON text, as `key: value` lines. Keys are sorted, since their order means nothing. */
export function readJson(text: string, path = "$"): string[] {
  const picked = stepsOf(path).reduce<JsonValue[]>(
    (values, step) => values.flatMap((one) => pick(one, step)),
    [parse(text)],
  );
  return picked.flatMap((value) => flatten(value, []));
}

function parse(text: string): JsonValue {
  try {
    return JSON.parse(text);
  } catch {
    throw new UserError("The page is not JSON.");
  }
}

function stepsOf(path: string): string[] {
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
