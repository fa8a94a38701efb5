import { createHash } from "node:crypto";

/** Choices that are the same for the same seed. */
export function createRandom(seed: number | string) {
  let draws = 0;
  const fraction = () => createHash("sha1").update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)] as T,
  };
}
