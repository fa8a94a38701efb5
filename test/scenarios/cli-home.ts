import { onTestFinished } from "vitest";
import { createHome } from "../support/bot-process.ts";
import { startFakeTelegram, TELEGRAM_USER } from "../support/fake-telegram.ts";

export const JOBS = `
jobs:
  hello:
    command: echo "2*3*4 is 24"
  broken:
    command: echo "no such disk" >&2; exit 3
  quiet:
    schedule: daily at 3:00
    command: "true"
`;

/** Closes a home or a fake when the test ends. */
export function closing(thing) {
  onTestFinished(() => thing.close());
  return thing;
}

export const homeWith = (jobs, env) => closing(createHome(jobs, env));

/** A home whose channel `me` is its owner's chat on a fake Telegram. */
export async function telegramHome(jobs = JOBS, channels = "") {
  const telegram = closing(await startFakeTelegram());
  const env = { ...telegram.env, TELEGRAM_OWNERS: TELEGRAM_USER };
  return { telegram, home: homeWith(`channels:\n  me: telegram:${TELEGRAM_USER}\n  ${channels}\n${jobs}`, env) };
}
