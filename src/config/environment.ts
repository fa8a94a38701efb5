import { UserError } from "../core/errors.ts";
import type { Environment } from "../core/execution.ts";
import { BOT_CREDENTIALS, isSecretName } from "../secrets/mask.ts";
import { type EnvFile, readEnvFile } from "./env-file.ts";
import { homePaths } from "./home.ts";
import { parseFlag, parseUrl } from "./values.ts";

export interface BotEnvironment {
  /** The real environment over `.env`. */
  values: Environment;
  /** The values to mask. */
  secrets: string[];
  warnings: string[];
  telegram?: { token: string; apiRoot?: string; sendOnly: boolean };
  discord: { token?: string; apiRoot?: string };
  ntfy: { url: string; token?: string };
  owners: { telegram: string[]; discord: string[] };
  model?: { baseUrl: string; apiKey?: string; name?: string };
  http?: { host: string; port: number; token: string };
  queueUrl?: string;
  pingUrl?: string;
}

const FIND_ID = {
  telegram: "Leave it out and send the bot the code from `whileaway pair`, or ask @userinfobot for your id.",
  discord: "Leave it out and use the code from `whileaway pair`, or turn on Developer Mode and choose Copy User ID.",
};

/** Names that people expect, and the ones that we read. */
const MEANT: Record<string, string | undefined> = {
  TELEGRAM_TOKEN: "TELEGRAM_BOT_TOKEN",
  TELEGRAM_OWNER: "TELEGRAM_OWNERS",
  DISCORD_TOKEN: "DISCORD_BOT_TOKEN",
  DISCORD_OWNER: "DISCORD_OWNERS",
};

/** Reads the bot's settings. It leaves `real` unchanged, and no error or warning quotes a value. */
export function loadEnvironment(home: string, real: Environment = process.env): BotEnvironment {
  const path = homePaths(home).env;
  const file = readEnvFile(path);
  const values: Record<string, string | undefined> = Object.create(null);
  for (const [name, { value }] of file.entries) values[name] = value;
  for (const [name, value] of Object.entries(real)) values[name] = value ?? values[name];

  const text = (name: string) => values[name]?.trim() || undefined;
  function read<T>(name: string, parse: (text: string) => T): T | undefined {
    const written = text(name);
    try {
      return written === undefined ? undefined : parse(written);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const place = real[name] === undefined ? `${path}:${file.entries.get(name)?.line}` : "The environment";
      throw new UserError(`${place}: ${name}: ${error.message}`);
    }
  }

  const token = text("TELEGRAM_BOT_TOKEN");
  const apiRoot = read("TELEGRAM_API_ROOT", parseRoot);
  const sendOnly = read("TELEGRAM_SEND_ONLY", parseFlag) ?? false;
  return {
    values: { ...values },
    secrets: secretsOf(file, values),
    warnings: [...file.warnings, ...misnamed(path, file, values), ...oddTokens(token, text("DISCORD_BOT_TOKEN"))],
    telegram: token ? { token, apiRoot, sendOnly } : undefined,
    discord: { token: text("DISCORD_BOT_TOKEN"), apiRoot: read("DISCORD_API_ROOT", parseDiscordRoot) },
    ntfy: { url: read("NTFY_URL", parseRoot) ?? "https://ntfy.sh", token: text("NTFY_TOKEN") },
    owners: {
      telegram: read("TELEGRAM_OWNERS", (ids) => parseOwners(ids, FIND_ID.telegram)) ?? [],
      discord: read("DISCORD_OWNERS", (ids) => parseOwners(ids, FIND_ID.discord)) ?? [],
    },
    model: read("MODEL_BASE_URL", (url) => ({
      baseUrl: parseRoot(url),
      apiKey: text("MODEL_API_KEY"),
      name: text("MODEL_NAME"),
    })),
    http: read("WHILEAWAY_HTTP", (address) => parseHttp(address, text("WHILEAWAY_HTTP_TOKEN"))),
    queueUrl: read("WHILEAWAY_QUEUE_URL", (url) => parseUrl(url, ["redis", "rediss"])),
    pingUrl: read("WHILEAWAY_PING_URL", parseUrl),
  };
}

function parseRoot(text: string): string {
  return parseUrl(text).replace(/\/$/, "");
}

function parseDiscordRoot(text: string): string {
  const root = parseRoot(text);
  if (!root.endsWith("/api")) throw new UserError("It must end in /api, as in https://discord.com/api.");
  return root;
}

function parseOwners(text: string, fix: string): string[] {
  const ids = text.split(/[\s,;]+/).filter(Boolean);
  if (ids.every((id) => /^[1-9]\d*$/.test(id))) return ids;
  throw new UserError(`It takes numeric user ids with commas between them, not names or groups. ${fix}`);
}

function parseHttp(address: string, token: string | undefined): BotEnvironment["http"] {
  const [, ipv6, host, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(address) ?? [];
  if (!port || Number(port) > 65_535) throw new UserError("Write a port, such as 8080, or host:port.");
  if (!token) throw new UserError("It needs WHILEAWAY_HTTP_TOKEN too. `openssl rand -hex 32` makes a good one.");
  return { host: ipv6 || host || "127.0.0.1", port: Number(port), token };
}

/** An entry that the real environment replaces is still a secret. */
function secretsOf(file: EnvFile, values: Environment): string[] {
  const names = [...BOT_CREDENTIALS, ...[...file.entries.keys()].filter(isSecretName)];
  const found = names.flatMap((name) => [values[name], file.entries.get(name)?.value]);
  return [...new Set(found.flatMap((value) => value?.trim() || []))];
}

function misnamed(path: string, file: EnvFile, values: Environment): string[] {
  return [...file.entries].flatMap(([name, { line }]) => {
    const meant = MEANT[name.toUpperCase()] ?? name.toUpperCase();
    const ours = /^(TELEGRAM|DISCORD|NTFY|MODEL|WHILEAWAY)_/.test(meant);
    return ours && meant !== name && !values[meant]
      ? `${path}:${line}: ${name} is not a setting. Did you mean ${meant}?`
      : [];
  });
}

/** Only a warning: a platform with a bad token must stop neither the jobs nor the other platforms. */
function oddTokens(telegram: string | undefined, discord: string | undefined): string[] {
  const warnings = [];
  if (telegram && !/^\d+:[\w-]+$/.test(telegram)) {
    warnings.push("TELEGRAM_BOT_TOKEN does not look like a token (digits, a colon, letters). Copy it from @BotFather.");
  }
  if (discord && !/^[\w-]+\.[\w-]+\.[\w-]+$/.test(discord)) {
    warnings.push(
      "DISCORD_BOT_TOKEN does not look like a token (three parts with dots). Copy it from the app's Bot page.",
    );
  }
  return warnings;
}

/** The chat platforms on which this home has a bot. */
export function botPlatforms({ telegram, discord }: BotEnvironment): string[] {
  return [...(telegram ? ["telegram"] : []), ...(discord.token ? ["discord"] : [])];
}

/** Those of them on which it takes commands. */
export function commandPlatforms(environment: BotEnvironment): string[] {
  return botPlatforms(environment).filter((platform) => platform !== "telegram" || !environment.telegram?.sendOnly);
}
