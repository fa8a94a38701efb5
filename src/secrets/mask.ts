/** The variables that hold the bot's own credentials. A command gets one only by asking for it. */
export const BOT_CREDENTIALS: readonly string[] = [
  "TELEGRAM_BOT_TOKEN",
  "DISCORD_BOT_TOKEN",
  "NTFY_TOKEN",
  "MODEL_API_KEY",
  "WHILEAWAY_HTTP_TOKEN",
  "WHILEAWAY_QUEUE_URL",
  "WHILEAWAY_PING_URL",
];

export type Mask = (text: string) => string;

const MASKED = "[masked]";
/** Hiding anything shorter wherever it stands would riddle ordinary text. */
const SHORTEST_SECRET = 6;

const SECRET_WORD =
  /(token|secret|passw(or)?d|passphrase|apikey|credential|webhook)s?(_|$)|(^|_)(key|pass|pwd|pw|pat|auth|dsn|cookie|salt)(_|$)/;
const ABOUT_A_SECRET =
  /^(old)?pwd$|(^|_)(public|max)_|_(file|path|dir|id|name|user|username|sock|host|port|type|limit|count|length|ttl|enabled)$/;

/** Whether an environment variable or a header is named like a secret. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[-.]/g, "_")
    .toLowerCase();
  return (
    BOT_CREDENTIALS.includes(name) ||
    words === "authorization" ||
    (SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words))
  );
}

// Every pattern below stays linear: a run of unbounded length either ends the match or cannot hold the pattern's start.

/** Each starts a word, and is followed by the rest of that word. */
const TOKEN_SHAPES = [
  /gh[pousr]_[A-Za-z\d]{30}|github_pat_\w{30}|glpat-[\w-]{20}/,
  /sk-(?:proj|ant|or|svcacct|admin)-[\w-]{20}|sk-[A-Za-z\d]{32}|[sr]k_(?:live|test)_[A-Za-z\d]{16}|whsec_[A-Za-z\d]{24}/,
  /xox[abeprs]-\d[\w-]{10}|xapp-\d-[\w-]{10}/,
  /A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{30}|GOCSPX-[\w-]{20}/,
  /(?:npm|hf|gsk)_[A-Za-z\d]{30}|pypi-AgE[\w-]{30}|do[opr]_v1_[a-f\d]{64}|tskey-[a-z]{3,8}-[\w-]{20}/,
  /SG\.[\w-]{22}\.[\w-]{30}|AGE-SECRET-KEY-1[A-Z\d]{50}/,
  /tk_[a-z\d]{29}\b/, // ntfy
  /[MNO][\w-]{22,30}\.[\w-]{6}\.[\w-]{27}/, // Discord
  /eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8}/, // JWT
];
const TOKEN = new RegExp(String.raw`(?<![\w-])(?:${TOKEN_SHAPES.map(({ source }) => source).join("|")})[\w-]*`, "g");
const TELEGRAM_TOKEN = /(?<!\d)\d{6,12}(?::|%3[Aa])(?:AA[\w-]{30,}|(?![a-f\d-]{35})[\w-]{35}(?![\w-]))/g;
const WEBHOOK =
  /(discord(?:app)?\.com\\?\/api\\?\/(?:v\d+\\?\/)?webhooks\\?\/)\d+\\?\/[\w-]+|(hooks\.slack\.com\/services\/)[\w/]+/g;
/** A key that was cut short has no last line, so the body is told by its look. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){0,20000}-----END [A-Z\d ]{0,40}-----|(?:(?:\s|\\[nr]){1,20}[A-Za-z\d+/=]{16,}){0,500})/g;
const URL_PASSWORD = /(:\/\/[^\s:/?#"<>]{0,200}:)[^\s/?#"<>]{1,500}(?=@)/g;
const AUTHORIZATION =
  /(authorization\\?["']?[ \t]{0,3}[:=][ \t]{0,3}\\?["']?(?:bearer|basic|bot|token) |\bbearer (?=[\w.~+/-]{20}))[\w.~+/=-]+/gi;

const LABEL = String.raw`(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[_ -]?key|_pass|_pwd)(?:\\?["'])?[ \t]{0,20}(?:=>|[:=])[ \t]{0,20}|--(?:password|token|api-key) (?!-)`;
const QUOTED = String.raw`\\"([^"\\\n]{1,1000})\\"|"((?:[^"\\\n]|\\.){1,1000})"|'([^'\n]{1,1000})'`;
/** Runs to a space, a quote or the next `&name=`, less closing punctuation. */
const BARE = String.raw`["']?([^\s"']+?)(?=[.,;)}]{0,3}(?:[\s"']|$)|[&,;]\w{1,40}[=:])`;
/** The last group looks ahead for a sentence that goes on. */
const LABELLED = new RegExp(String.raw`(${LABEL})(?:${QUOTED}|${BARE}(?=( [a-z]{1,20}\b(?![:=]))?))`, "gi");

/** Values that say there is no secret, or stand in for one. */
const PLACEHOLDER =
  /^(?:true|false|null|none|nil|undefined|yes|no|enabled|disabled|default|\*+|\$\{\w+\}?|\$[A-Z_]+|<[\w -]+>)$/i;
/** What follows "password:" in a sentence more often than a password does. */
const VERDICT =
  /^(?:ok|set|unset|empty|missing|required|invalid|valid|incorrect|wrong|expired|expires|changed|updated|reset|accepted|rejected|failed|error|unchanged)$/i;
/** One of these is in anything that a pattern above can match, so most text needs a single look. */
const HINT = new RegExp(
  ["pass|pwd|secret|token|key|authorization|bearer|hooks|:\\/\\/|\\d{6}(?::|%3a)", TOKEN.source].join("|"),
  "i",
);

/**
 * Hides the given values and whatever looks like a secret. Masking twice changes nothing more.
 * One of `logins` that is too short or plain to hide everywhere is still hidden where it stands as a word.
 */
export function createMask(secretValues: Iterable<string>, logins: string[] = []): Mask {
  const known = knownValues([...secretValues], logins);
  return (text) => {
    const rest = known ? text.replace(known, MASKED) : text;
    return HINT.test(rest) ? maskShapes(rest) : rest;
  };
}

function isDistinctive(value: string): boolean {
  return value.length >= SHORTEST_SECRET && !PLACEHOLDER.test(value) && !/^(password|secret)$/i.test(value);
}

function knownValues(values: string[], logins: string[]): RegExp | undefined {
  const anywhere = new Set(
    [...values, ...logins]
      .map((value) => value.trim())
      .filter(isDistinctive)
      .flatMap(spellingsOf),
  );
  const asWords = logins.filter(Boolean).flatMap(spellingsOf);
  if (anywhere.size + asWords.length === 0) return undefined;
  // The mark matches itself, so that a secret that is part of it cannot grow it. The longest spelling wins.
  const choices = [...new Set([...anywhere.add(MASKED), ...asWords])].sort((a, b) => b.length - a.length);
  const patterns = choices.map((choice) => {
    const literal = choice.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return anywhere.has(choice) ? literal : `(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])`;
  });
  return new RegExp(patterns.join("|"), "g");
}

function spellingsOf(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const asciiJson = json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const wellFormed = Buffer.from(value).toString();
  const form = new URLSearchParams({ "": value }).toString().slice(1);
  const inUrls = [encodeURIComponent(wellFormed), encodeURI(wellFormed), form, form.replaceAll("+", "%20")];
  const lowerHex = inUrls.map((url) => url.replace(/%../g, (code) => code.toLowerCase()));
  return [value, json, asciiJson, json.replaceAll("/", "\\/"), ...inUrls, ...lowerHex];
}

function maskShapes(text: string): string {
  return text
    .replace(PRIVATE_KEY, MASKED)
    .replace(WEBHOOK, `$1$2${MASKED}`)
    .replace(TELEGRAM_TOKEN, MASKED)
    .replace(TOKEN, MASKED)
    .replace(URL_PASSWORD, `$1${MASKED}`)
    .replace(AUTHORIZATION, `$1${MASKED}`)
    .replace(LABELLED, maskLabelled);
}

function maskLabelled(match: string, label: string, ...groups: (string | undefined)[]): string {
  const [escaped, double, single, bare, nextWord] = groups;
  const value = escaped ?? double ?? single ?? bare ?? "";
  if (PLACEHOLDER.test(value) || (bare && isProse(label, bare, nextWord))) return match;
  return label + match.slice(label.length).replace(value, MASKED);
}

/** As in "password: must be longer", "token: expired" or "Unexpected token: }". */
function isProse(label: string, value: string, nextWord: string | undefined): boolean {
  if (VERDICT.test(value) || /^[{}[\]()<>]$/.test(value)) return true;
  if (label.includes("=")) return false;
  if (nextWord && /^[a-z]{1,12}$/i.test(value)) return true;
  return !/pass|pwd/i.test(label) && value.length < SHORTEST_SECRET;
}
