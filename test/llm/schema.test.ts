import { expect, test } from "vitest";
import { dropNulls, withTypes } from "../../src/llm/schema.ts";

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

test("only the nulls of optional arguments are dropped", () => {
  const item = { properties: { a: {}, b: {} }, required: ["a"] };
  const schema = { properties: { list: { items: item }, free: {}, unused: {} } };
  const input = { list: [{ a: null, b: null }], free: { kept: null }, unused: null };
  expect(dropNulls(input, schema)).toEqual({ list: [{ a: null }], free: { kept: null } });
});
