import { UserError } from "../../core/errors.ts";
import { oneLine } from "../../text/text.ts";

/** Digits with their separators. A space joins only a group of three, and a minus may stand before a currency. */
const NUMBER = /((?<![\p{L}\d])[-−]\p{Sc}?)?((?:(?<![\p{L}\d.])\.)?\d+(?:[.,'’]\d+| \d{3}(?!\d))*)(e[-+]?\d+)?/gu;
/** Groups of three, or India's groups of two before the last. */
const GROUPED = /^[1-9]\d{0,2}(?:([.,'’ ])\d{3}(?:\1\d{3})*|(?:,\d\d)+,\d{3})$/;

/** `1.2k` is not 1.2, and `3M` may be millions or megabytes. */
const ROUNDED = /\d(?:[kKMB]| ?(?:[Mm]illion|[Bb]illion|thousand|Mio|bn))\b/;

/** The one number in a text. `language`, which the page declares, settles whether `1,299` is large or small. */
export function readNumber(text: string, language?: string): number {
  const quoted = `"${oneLine(text, 60)}"`;
  if (ROUNDED.test(text)) throw new UserError(`above and below need a number in full, and ${quoted} is rounded.`);
  const mark = decimalMarkOf(language) ?? (/[$£¥₹] ?\d+,/.test(text) ? "." : undefined);
  const found = new Set<number>();
  for (const [, minus, digits = "", exponent = ""] of text.matchAll(NUMBER)) {
    const plain = withoutGrouping(digits, mark);
    found.add(Number(`${minus ? "-" : ""}${plain}${exponent}`));
    if (found.size > 1) {
      throw new UserError(
        `above and below need one number, and ${quoted} has several. Narrow it with select or match.`,
      );
    }
  }
  const [number] = found;
  if (number === undefined || !Number.isFinite(number)) {
    throw new UserError(`above and below need a number, and ${quoted} is not one.`);
  }
  return number;
}

/** Tries each decimal mark, and keeps the reading that is well formed. */
function withoutGrouping(digits: string, declaredMark?: string): string {
  const [point, comma] = [readWith(".", digits), readWith(",", digits)];
  if (point === undefined || comma === undefined || point === comma) return point ?? comma ?? "NaN";
  if (declaredMark) return declaredMark === "." ? point : comma;
  throw new UserError(
    `"${digits}" could be ${point} or ${comma}, and the page declares no language. ` +
      "Select an element that holds the plain number, such as meta[itemprop=price].",
  );
}

function readWith(mark: string, digits: string): string | undefined {
  const [whole = "", fraction, extra] = digits.split(mark);
  if (extra !== undefined || /\D/.test(fraction ?? "") || (/\D/.test(whole) && !GROUPED.test(whole))) return undefined;
  return whole.replace(/\D/g, "") + (fraction ? `.${fraction}` : "");
}

function decimalMarkOf(language = ""): string | undefined {
  try {
    const [locale] = Intl.NumberFormat.supportedLocalesOf(language.replace("_", "-"));
    return locale && new Intl.NumberFormat(locale, { numberingSystem: "latn" }).format(0.5)[1];
  } catch {
    return undefined; // Not a language tag.
  }
}
