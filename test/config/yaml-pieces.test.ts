import { expect, test } from "vitest";
import { parseYaml } from "../../src/config/yaml-file.ts";
import { piecesOf } from "../../src/config/yaml-pieces.ts";
import { atOnce } from "../../src/core/steps.ts";
import { createRandom } from "../support/random.ts";
import { open, refusalOf } from "./home-folder.ts";

const BODIES = [
  " { message: hi }",
  "\n    command: |+\n      echo one\n      jobs:\n\n",
  "\n    command: >-\n      a\n      b\n  # a note\n# another\n    to: [me,\n      ops]",
  '\n    message: "two\n      lines: here"',
  "\n    <<: *base\n    to:\n    - me",
  " &last\n    message: hi",
  " *last",
  " {\n    message: hi\n  }",
  "",
];
const MISTAKES = [
  '\n    message: "open\n  fake: id"',
  "\n    to: [me,\n  ops]",
  "\n   a: 1\n    b: 2",
  " *none",
  "\n\tx: 1",
];
const ENDINGS = [
  "",
  "keep: 5\n",
  "channels:\n  me: x\n  ops: y\n",
  "x-base: again\n",
  "  <<: { j1: other }\n",
  "---\n",
];

function outcomeOf(text, pieceLength, paths) {
  try {
    const { value, lineOf } = atOnce(parseYaml("f", text, piecesOf(text, pieceLength)));
    return { value, lines: paths.map(lineOf) };
  } catch (error) {
    return { refused: error.name };
  }
}

test("a file that is cut at every job reads like the whole file, and is refused when that is", () => {
  const random = createRandom(1);
  const seen = { cut: 0, refused: 0 };
  for (let round = 0; round < 400; round++) {
    const ids = Array.from({ length: 6 }, (_, index) => `j${random.chance(0.02) ? 0 : index}`);
    const jobs = ids.map((id) => {
      const key = random.pick([id, `"${id}"`]);
      return `  ${key}:${random.pick(random.chance(0.04) ? MISTAKES : BODIES)}\n`;
    });
    const text = `x-base: &base { keep: 1 }\nx-last: &last {}\njobs: # all\n\n${jobs.join("")}${random.pick(ENDINGS)}`;
    const paths = [[], ["keep"], ["channels", "ops"], ...ids.map((id) => ["jobs", id, "to"])];
    const whole = outcomeOf(text, Infinity, paths);
    expect(outcomeOf(text, 1, paths), text).toEqual(whole);
    seen.cut += Number(!whole.refused && piecesOf(text, 1).length === 6);
    seen.refused += Number(whole.refused !== undefined);
  }
  expect(Math.min(seen.cut, seen.refused)).toBeGreaterThan(100);
});

test.each([
  ["  j3: { message: again }", '"j3" is here twice'],
  ["  late: { mesage: hi }", "jobs.late.mesage: "],
  ["  late: *nothing", "A value that starts with *"],
  ["  late: { message: hi, after: j2000 }", "jobs.late.after: "],
  ["keep: none", "keep: "],
])("the mistake %j at the end of a long file is told with its line", (line, cause) => {
  const jobs = Array.from({ length: 2000 }, (_, index) => `  j${index}: { message: hi }\n`).join("");
  expect(refusalOf(() => open(`jobs:\n${jobs}${line}\n`))).toContain(`jobs.yaml:2002: ${cause}`);
});
