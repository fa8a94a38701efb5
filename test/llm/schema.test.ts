import fc from "fast-check";
import { expect, test } from "vitest";
import { dropNulls, withTypes } from "../../src/llm/schema.ts";
import { PERSONALITIES } from "../support/model-personalities.ts";

test.each([
  [{}, { type: "string" }],
  [true, { type: "string" }],
  [{ enum: [1, 2] }, { type: "number", enum: [1, 2] }],
  [{ type: ["null", "integer"] }, { type: "integer" }],
  [
    { anyOf: [{ type: "null" }, { type: "boolean" }], description: "On" },
    { type: "boolean", description: "On" },
  ],
  [{ type: "array" }, { type: "array", items: { type: "string" } }],
  [{ $ref: "#/$defs/tree" }, { type: "object", properties: { child: { type: "object" } } }],
])("the argument %j is declared as %j", (value, expected) => {
  const $defs = { tree: { properties: { child: { $ref: "#/$defs/tree" } } } };
  expect(withTypes({ $defs, properties: { value } })).toEqual({ type: "object", properties: { value: expected } });
});

test("whatever schema a server gives, Vertex takes what we make of it", () => {
  const { schema } = fc.letrec((inner) => ({
    schema: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom({}, true, { type: "null" }, { type: ["number", "null"] }, { enum: ["a"] }, { $ref: "#/$defs/x" }),
      fc.record({ properties: fc.dictionary(fc.constantFrom("a", "b"), inner("schema")) }),
      fc.record({ items: inner("schema") }),
      fc.record({ anyOf: fc.array(inner("schema"), { maxLength: 2 }) }),
    ),
  }));
  const isTaken = (value, x) => {
    const parameters = withTypes({ properties: { value }, $defs: { x } });
    return PERSONALITIES.vertex.refuse({ tools: [{ function: { parameters } }] }) === undefined;
  };
  fc.assert(fc.property(schema, schema, isTaken), { seed: 1, numRuns: 300 });
});

test("only the nulls of optional arguments are dropped", () => {
  const item = { properties: { a: {}, b: {} }, required: ["a"] };
  const schema = { properties: { list: { items: item }, free: {}, unused: {} } };
  const input = { list: [{ a: null, b: null }], free: { kept: null }, unused: null };
  expect(dropNulls(input, schema)).toEqual({ list: [{ a: null }], free: { kept: null } });
});
