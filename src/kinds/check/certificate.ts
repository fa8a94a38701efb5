import { DAY_MS } from "../../time/units.ts";
import { localDay } from "../../time/zone.ts";

/** A warning is told again when its words change, and never for its numbers. So each stage is spelled out. */
const STAGES: [days: number, words: string][] = [
  [0, "has expired"],
  [1, "expires in less than a day"],
  [3, "expires in less than three days"],
  [7, "expires in less than a week"],
  [14, "expires in less than two weeks"],
  [30, "expires in less than a month"],
];

/** The warning for a certificate that expires within `certDays`. */
export function expiryWarning(
  { host, expiresAt }: { host: string; expiresAt: number },
  certDays: number,
  now: number,
  timezone: string,
): string | undefined {
  const daysLeft = (expiresAt - now) / DAY_MS;
  if (daysLeft >= certDays) return undefined;
  const stage = STAGES.find(([days]) => daysLeft < days)?.[1] ?? "expires";
  return `The certificate of ${host} ${stage}, on ${localDay(expiresAt, timezone)}. Renew it.`;
}
