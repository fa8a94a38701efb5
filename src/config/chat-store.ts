import { isDeepStrictEqual } from "node:util";
import { LowSync } from "lowdb";
import type { Channel } from "../core/catalog.ts";
import { UserError } from "../core/errors.ts";
import type { Job } from "../core/job.ts";
import { plural } from "../text/text.ts";
import { parseZone } from "../time/zone.ts";
import { buildJob } from "./build-job.ts";
import { parseChannel } from "./channels.ts";
import { type ChatData, type ChatJob, chatFile, chatJobSchema, damaged, NO_CHAT_DATA } from "./chat-file.ts";
import { at, validate } from "./problems.ts";

export type { ChatJob };

const MAX_CHAT_JOBS = 10_000;

/** What chat may change. Each change is on disk before it returns, and one that throws has changed nothing. */
export interface ChatStore {
  /** Does nothing when this very job is there already. */
  addJob(job: ChatJob): void;
  /** Skips an id that is not of a job made in chat. */
  removeJobs(ids: readonly string[]): void;
  addOwner(platform: string, userId: string): void;
  /** Names a `platform:target` address, or points a name given in chat at another. */
  nameChannel(name: string, address: string): void;
  setTimezone(zone: string): void;
}

export interface ChatState {
  timezone?: string;
  owners: ChatData["owners"];
  channels: Channel[];
  /** By lower-case id. */
  jobs: ReadonlyMap<string, Job>;
}

interface Host {
  home: string;
  platforms: readonly string[];
  /** Says where an id is in use outside chat. */
  ownerOf(id: string): string | undefined;
  hasChannel(name: string): boolean;
  changed(before: ChatState): void;
}

function jobOf({ id, createdAt, to, sites, ...keys }: ChatData["jobs"][number]): Job {
  return buildJob({ ...keys, to: [to], allow: { sites } }, { id, origin: "chat", createdAt, timezone: keys.timezone });
}

/** A job's `to` is stored with each run and shown on pages. */
function checkAddress(written: string, platforms: readonly string[]): void {
  const { target, address } = parseChannel("to", written, platforms);
  if (!address.endsWith(target)) throw new UserError("This address is a secret. Use a channel's name.");
}

export function openChatStore(host: Host): { store: ChatStore; state(): ChatState } {
  const db = new LowSync(chatFile(host.home), NO_CHAT_DATA);
  const built = new WeakMap<object, Job>();

  function stateOf({ timezone, owners, channels, jobs }: ChatData): ChatState {
    for (const job of jobs) if (!built.has(job)) built.set(job, jobOf(job));
    return {
      timezone: timezone && parseZone(timezone),
      owners,
      // A platform of an embedding program is unknown to the command line, which reads this file too.
      channels: channels.map(({ name, address }) => parseChannel(name, address, address.split(":", 1))),
      jobs: new Map(jobs.flatMap((job) => built.get(job) ?? []).map((job) => [job.id.toLowerCase(), job])),
    };
  }

  function save(change: Partial<ChatData>): void {
    const before = { data: db.data, state };
    const data = { ...db.data, ...change };
    if (isDeepStrictEqual(data, before.data)) return;
    const next = stateOf(data);
    try {
      db.data = data;
      db.write();
    } catch (error) {
      db.data = before.data;
      throw error;
    }
    state = next;
    host.changed(before.state);
  }

  db.read();
  let state: ChatState;
  try {
    state = stateOf(db.data);
  } catch (error) {
    throw damaged(host.home, error);
  }

  const store: ChatStore = {
    addJob(definition) {
      const job = validate(chatJobSchema, definition);
      const existing = state.jobs.get(job.id.toLowerCase());
      if (existing && isDeepStrictEqual(existing, jobOf({ ...job, createdAt: existing.createdAt ?? 0 }))) return;
      const owner = existing ? "another job made in chat" : host.ownerOf(job.id);
      if (owner) throw new UserError(`The id "${job.id}" is taken by ${owner}.`);
      if (state.jobs.size >= MAX_CHAT_JOBS) {
        throw new UserError(`Chat has made ${plural(MAX_CHAT_JOBS, "job")}, which is the limit. /remove some first.`);
      }
      if (job.to.includes(":")) at(["to"], () => checkAddress(job.to, host.platforms));
      save({ jobs: [...db.data.jobs, job] });
    },
    removeJobs(ids) {
      const removed = new Set(ids);
      save({ jobs: db.data.jobs.filter(({ id }) => !removed.has(id)) });
    },
    addOwner(platform, userId) {
      const { owners } = db.data;
      save({ owners: { ...owners, [platform]: [...new Set([...(owners[platform] ?? []), userId])] } });
    },
    nameChannel(name, address) {
      if (host.hasChannel(name))
        throw new UserError(`jobs.yaml has a channel "${name}". Change it there, or choose another name.`);
      const { platform, target } = parseChannel(name, address, host.platforms);
      const named = { name, address: `${platform}:${target}` };
      save({ channels: [...new Map([...db.data.channels, named].map((one) => [one.name, one])).values()] });
    },
    setTimezone: (zone) => save({ timezone: parseZone(zone) }),
  };
  return { store, state: () => state };
}
