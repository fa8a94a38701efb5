/** A parsed schedule: plain data that carries its zone. Phrases become cron patterns. */
export type Schedule =
  | { kind: "cron"; patterns: string[]; zone: string }
  | { kind: "interval"; everyMs: number }
  | { kind: "once"; at: number; zone: string }
  | { kind: "reboot" };
