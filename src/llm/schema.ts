import { z } from "zod";
import { isObject, mapValues } from "../core/json.ts";

/** The JSON Schema of a tool's arguments. */
export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
  definitions?: Record<string, Schema>;
  [keyword: string]: unknown;
}

export function schemaOf(shape: z.ZodType): Schema {
  return withTypes(z.toJSONSchema(shape, { io: "input", target: "draft-7" }) as Schema);
}

/** References can multiply a schema's size, so only this many are written out. */
const MAX_REFERENCES = 200;

/**
 * Rewrites a schema so that every value has exactly one type, as Vertex and older llama.cpp demand. References are
 * written out, a union becomes its first choice, and a value that may be anything becomes a string.
 */
export function withTypes(root: Schema): Schema {
  const definitions = { ...root.definitions, ...root.$defs };
  let references = 0;

  function rewrite(schema: Schema, enclosing: string[]): Schema {
    const { $schema, $defs, definitions: _, $ref, anyOf, oneOf, allOf, ...rest } = schema;
    if ($ref) {
      const isEndless = enclosing.includes($ref) || ++references > MAX_REFERENCES;
      const target = isEndless ? undefined : definitions[$ref.slice($ref.lastIndexOf("/") + 1)];
      return rewrite({ ...(target ?? { type: "object" }), ...rest }, [...enclosing, $ref]);
    }
    const choice = (anyOf ?? oneOf ?? allOf)?.find(({ type }) => type !== "null");
    if (choice) return rewrite({ ...choice, ...rest }, enclosing);

    const { properties, items } = rest;
    const implied = properties ? "object" : items ? "array" : typeof (rest.enum?.[0] ?? rest.const ?? "");
    const type = [rest.type].flat().find((one) => one && one !== "null") ?? implied;
    return {
      ...rest,
      type,
      ...(properties && { properties: mapValues(properties, (inner) => rewrite(inner, enclosing)) }),
      ...(type === "array" && { items: rewrite([items].flat()[0] ?? {}, enclosing) }),
    };
  }
  return rewrite(root, []);
}

/** Lets every optional value be null, for a server that checks its model's nulls against the schema. */
export function withNulls(schema: Schema): Schema {
  const { properties, items, required = [] } = schema;
  const nullable = (inner: Schema): Schema => ({
    ...inner,
    type: [inner.type ?? [], "null"].flat(),
    ...(inner.enum && { enum: [...inner.enum, null] }),
  });
  const rewrite = (inner: Schema, name: string) => withNulls(required.includes(name) ? inner : nullable(inner));
  return {
    ...schema,
    ...(properties && { properties: mapValues(properties, rewrite) }),
    ...(items && { items: withNulls(items) }),
  };
}

/** Some models write null for each optional argument that they do not use. This takes those out. */
export function dropNulls(value: unknown, { properties, items, required = [] }: Schema): unknown {
  if (Array.isArray(value) && items) return value.map((item) => dropNulls(item, items));
  if (!isObject(value) || !properties) return value;
  const given = Object.entries(value).filter(([name, inner]) => inner !== null || required.includes(name));
  return mapValues(Object.fromEntries(given), (inner, name) => dropNulls(inner, properties[name] ?? {}));
}
