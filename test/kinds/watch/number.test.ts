import fc from "fast-check";
import { expect, test } from "vitest";
import { readNumber } from "../../../src/kinds/watch/number.ts";

test.each([
  ["$1,299.00", 1299],
  ["1.299,00 €", 1299],
  ["1 299,50 zł", 1299.5],
  ["CHF 1'299.–", 1299],
  ["₹1,29,999", 129999],
  ["$1,299", 1299],
  ["1.299.000", 1299000],
  ["12,5 %", 12.5],
  ["0.125", 0.125],
  ["$.99", 0.99],
  ["Rs.499", 499],
  ["−3.5 °C", -3.5],
  ["-$20", -20],
  ["Only 7.", 7],
  ["1e-7", 1e-7],
  ["$5\n$5.00", 5],
])("reads %j", (text, number) => {
  expect(readNumber(text)).toBe(number);
});

test.each([
  ["1.299 €", "could be 1.299 or 1299"],
  ["1,299", "could be 1299 or 1.299"],
  ["Was $20, now $15", "has several"],
  ["10-20", "has several"],
  ["1.2.3", "is not one"],
  ["Sold out", "is not one"],
  ["1.2k stars", "rounded"],
  ["$3 million", "rounded"],
])("does not guess at %j", (text, cause) => {
  expect(() => readNumber(text)).toThrow(cause);
});

test("takes no notice of a language that is none", () => {
  expect(() => readNumber("1.299", "{{ lang }}")).toThrow("could be");
});

test("reads a number as its page's language writes it", () => {
  const languages = fc.constantFrom("en-US", "en-IN", "de", "de-CH", "fr", "pt-BR", "pl", "ja");
  const property = fc.property(
    fc.integer({ min: 1, max: 1e9 }),
    fc.constantFrom(1, -1, 100, 1000),
    languages,
    (whole, divisor, language) => {
      const number = whole / divisor;
      expect(readNumber(number.toLocaleString(language).replace(/\s/g, " "), language)).toBe(number);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
