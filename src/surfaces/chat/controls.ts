import { channelAt } from "../../core/catalog.ts";
import { UserError } from "../../core/errors.ts";
import * as engine from "../../engine/actions.ts";
import { describeNext, stateOf } from "../../pages/jobs.ts";
import { timeOf } from "../../pages/outcome.ts";
import { findJob } from "../../pages/snapshot.ts";
import { parseDuration } from "../../time/duration.ts";
import { FOREVER } from "../../time/units.ts";
import { firstWord, type Handler, snapshotFor, told } from "./request.ts";

/** "2d" or "for 2 days". Nothing means no end. */
export function lengthOf(words: string): number | undefined {
  const lengthMs = words ? parseDuration(words.replace(/^for\s+/i, "")) : undefined;
  if (lengthMs === 0) throw new UserError("Give a length above zero, such as 2h.");
  return lengthMs;
}

export const pause: Handler = ({ core, snapshot, words }) => {
  const [id, length] = firstWord(words);
  const job = findJob(snapshot, id);
  const until = engine.pause(core, job, lengthOf(length));
  return told(`⏸ Paused ${job.name}`, `Until ${until === FOREVER ? "you resume it" : timeOf(until, snapshot)}.`);
};

export const resume: Handler = ({ core, snapshot, words }) => {
  const job = findJob(snapshot, words);
  engine.resume(core, job);
  return told(`▶️ Resumed ${job.name}`, describeNext(snapshot, job, stateOf(snapshot, job)));
};

export const ack: Handler = ({ core, snapshot, words, by }) => {
  const job = findJob(snapshot, words);
  engine.acknowledge(core, job.id, by);
  return told(`✓ Acknowledged ${job.name}`, "No more reminders. You will hear when it recovers.");
};

export const remove: Handler = ({ core, config, snapshot, words }) => {
  const job = findJob(snapshot, words);
  if (job.origin !== "chat") {
    const source = job.origin === "file" ? "jobs.yaml" : "the program";
    throw new UserError(`${job.id} comes from ${source}, so chat cannot remove it. To stop it, send /pause ${job.id}`);
  }
  engine.act(core, () => config.chat.removeJobs([job.id]));
  return told(`🗑 Removed ${job.name}`);
};

export const timezone: Handler = (request) => {
  const { core, config, words } = request;
  if (words) engine.act(core, () => config.chat.setTimezone(words));
  const snapshot = snapshotFor(request);
  return told(
    `🕐 It is ${timeOf(snapshot.now, snapshot)} in ${snapshot.timezone}`,
    words
      ? "Pages, quiet hours and new reminders now use this zone. So do jobs for which jobs.yaml names none."
      : ["To change that: ", { code: "/timezone Europe/Berlin" }],
  );
};

export const here: Handler = ({ core, config, words, incoming }) => {
  if (!incoming) throw new UserError("Send this in the chat that you want to name.");
  const { address } = channelAt(incoming.platform, incoming.target);
  const before = core.catalog().channels.find(({ name }) => name === words);
  engine.act(core, () => config.chat.nameChannel(words, address));
  return told(
    `📍 This chat is now the channel ${words}`,
    ["A job posts here with ", { code: `to: ${words}` }],
    before && before.address !== address && "The chat that had this name no longer gets its results.",
  );
};
