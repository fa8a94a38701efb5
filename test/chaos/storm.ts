import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "../support/fake-server.ts";
import type { createRandom } from "../support/random.ts";
import type { createStage } from "../support/stage.ts";

type Stage = Awaited<ReturnType<typeof createStage>>;
type Random = ReturnType<typeof createRandom>;

const EVERYWHERE: Fault[] = [
  500,
  { status: 502, html: true },
  { status: 429, retryAfter: 1 },
  "reset",
  "hang",
  "accept-then-reset",
  "accept-then-500",
  "accept-then-hang",
];
const FAULTS: Record<"telegram" | "discord" | "ntfy", Fault[]> = {
  telegram: [
    ...EVERYWHERE,
    { status: 400, description: "can't parse entities: unexpected end" },
    { status: 400, description: "message is too long" },
    { status: 403, description: "bot was blocked by the user" },
  ],
  discord: [...EVERYWHERE, { status: 400, code: 200000 }, { status: 403, code: 50013 }],
  ntfy: [...EVERYWHERE, { status: 429 }, { status: 400, code: 40014 }, { status: 403 }],
};
const FAULT_RATE = 0.08;

/** Fails sends at random, and kills the bot again and again, until `enough` says so. Returns when each kill was. */
export async function storm(stage: Stage, random: Random, enough: (kills: number) => boolean): Promise<number[]> {
  const platforms = ["telegram", "discord", "ntfy"] as const;
  for (const name of platforms) {
    stage[name].inject(({ sends }) => (sends && random.chance(FAULT_RATE) ? random.pick(FAULTS[name]) : undefined));
  }
  // So that even a short storm has repeats to judge.
  stage.telegram.fail("accept-then-reset", 4);
  const killedAt: number[] = [];
  while (!enough(killedAt.length)) {
    const absent = random.chance(0.15) ? stage[random.pick(platforms)] : undefined;
    const bot = stage.home.start();
    await sleep(random.between(200, 2500));
    await absent?.down();
    await sleep(random.between(0, 2000));
    const { code } = await bot.kill("SIGKILL");
    if (code !== null) throw new Error(`The bot ended by itself:\n${bot.printed()}`);
    killedAt.push(Date.now());
    await absent?.up();
  }
  for (const name of platforms) stage[name].inject();
  return killedAt;
}
