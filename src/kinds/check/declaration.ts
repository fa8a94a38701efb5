import { z } from "zod";
import { chatText, choice, count, flag, header, key, list, loose, section, text } from "../../config/fields.ts";
import { at } from "../../config/problems.ts";
import { defined, secretsAmong } from "../../config/values.ts";
import { lazy } from "../../host/lazy.ts";
import { shortUrl } from "../../text/links.ts";
import { MINUTE_MS, SECOND_MS } from "../../time/units.ts";
import type { JobKind } from "../kind.ts";
import { describeAccess, describeExpected, subjectOf } from "./describe.ts";
import { validateCheck } from "./options.ts";

const loadCheck = lazy(() => import("./check.ts"));

const checkOptions = section({
  url: key(text, "An http:// or https:// address to fetch, or tcp://host:port to connect to."),
  status: key(list(loose), "The statuses that pass, such as 200, 3xx or 200-299. Default: 2xx."),
  contains: key(list(loose), "Text that the response must contain."),
  json: key(text, "A path into a JSON response. Without equals, any value passes but null and false."),
  equals: key(list(loose), "The value that json must have, or the addresses that dns must give."),
  within: key(text, "How soon the answer must come, such as 500ms."),
  method: key(choice("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"), "Default: GET, or POST with a body."),
  body: key(z.string(), "The request's body."),
  headers: key(z.record(header, loose), "Headers to send."),
  certDays: key(count(0, 3650), "Warn when the certificate expires within so many days. 0 is never. Default: 14."),
  insecure: key(flag, "Accept any certificate from the URL's host, such as a self-signed one."),
  dns: key(text, "A host name that must resolve."),
  server: key(text, "The DNS server to ask, as host or host:port. Default: this machine's resolver."),
  disk: key(text, "A path whose file system must have room."),
  maxUsed: key(loose, "The most of the disk's space, and of its inodes, that may be in use. Default: 90%."),
});

export type CheckTask = { kind: "check" } & z.output<typeof checkOptions>;

declare module "../../core/job.ts" {
  interface Tasks {
    check: CheckTask;
  }
}

const keys = {
  check: key(
    z.union([checkOptions, text.transform((url): z.output<typeof checkOptions> => ({ url }))]),
    "A URL, port, host name or disk that must be well. Every 1m unless the job has a schedule.",
  ),
};

/** A check made in chat sends no headers or body, so that no secret is typed into a chat and nothing is changed. */
const chatKeys = {
  check: section({
    url: chatText,
    status: z.array(chatText).optional(),
    contains: z.array(chatText).optional(),
    json: chatText.optional(),
    equals: z.array(chatText).optional(),
    within: chatText.optional(),
    insecure: flag.optional(),
  }).optional(),
};

export const checkKind: JobKind<CheckTask, typeof keys, typeof chatKeys> = {
  name: "check",
  keys,
  chat: {
    keys: chatKeys,
    title: "🩺 Check set",
    subject: ({ url = "" }) => shortUrl(url),
  },
  toTask: ({ check }) => defined({ kind: "check", ...check }),
  check: (task, job) => at(["check"], () => validateCheck(task, job)),
  // Three tries that all time out, and the waits between them, still end before the next minute's slot.
  defaults: {
    schedule: { kind: "interval", everyMs: MINUTE_MS },
    timeoutMs: 10 * SECOND_MS,
    idempotent: true,
    retries: 2,
  },
  onlyObserves: true,
  advice: {
    error: "Mend what it checks. Its next run tells of the recovery.",
    timeout: "Mend what it checks or, if that is only slow, raise its timeout.",
    interrupted: "Its next run looks again.",
    warning: "Renew the certificate, or mend what should have renewed it.",
  },
  runsOn: "bot or worker",
  needsPlace: false,
  hasUptime: true,
  secrets: ({ url = "", headers }) => [
    ...secretsAmong(headers),
    ...secretsAmong(Object.fromEntries(new URLSearchParams(/\?[^#]*/.exec(url)?.[0]))),
  ],
  describe: (task) => ({
    heading: "Check",
    code: [`${subjectOf(task)}\nExpected: ${describeExpected(task)}`],
  }),
  permissions: describeAccess,
  run: async (job, task, context) => (await loadCheck()).runCheck(job, task, context),
};
