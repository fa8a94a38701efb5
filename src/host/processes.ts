import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const ON_LINUX = process.platform === "linux";
const TERM_GRACE_MS = 3000;

let boot: string | undefined;

/** Different for each boot of the host. */
export function bootId(): string {
  boot ??= ON_LINUX
    ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()
    : execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], { encoding: "utf8" }).trim();
  return boot;
}

/** The fields of Linux's record of a process, from its state on. Its name, before them, may hold spaces. */
function statOf(pid: number): string[] {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** The system suspends a background process that reads its terminal. */
export function inForeground(): boolean {
  if (!ON_LINUX) return execFileSync("/bin/ps", ["-o", "stat=", "-p", `${process.pid}`]).includes("+");
  const [, , ourGroup, , , foregroundGroup] = statOf(process.pid);
  return ourGroup === foregroundGroup;
}

/** Nothing when the process is gone, or is a zombie. */
function startTimeOf(pid: number): string | undefined {
  try {
    if (!ON_LINUX) {
      return execFileSync("/bin/ps", ["-o", "lstart=", "-p", `${pid}`], {
        encoding: "utf8",
        env: { TZ: "UTC" },
      }).trim();
    }
    const fields = statOf(pid);
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

/** Names a process for good. A pid alone is given out again. */
export function identify(pid: number): string {
  return `${pid}/${bootId()}/${startTimeOf(pid) ?? "ended"}`;
}

let self: string | undefined;

export function thisProcess(): string {
  self ??= identify(process.pid);
  return self;
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function isAlive(identity: string): boolean {
  return !identity.endsWith("/ended") && identify(pidOf(identity)) === identity;
}

function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/** TERM, and KILL for whatever is left a little later. */
export async function endGroup(leader: number): Promise<void> {
  signalGroup(leader, "SIGTERM");
  for (let waitedMs = 0; waitedMs < TERM_GRACE_MS && signalGroup(leader, 0); waitedMs += 25) await sleep(25);
  signalGroup(leader, "SIGKILL");
}

/** Ends what a dead process left running, unless the leader's pid now belongs to someone else. */
export function killLeftovers(leader: string): void {
  const sameBoot = leader.split("/")[1] === bootId();
  if (sameBoot && (isAlive(leader) || startTimeOf(pidOf(leader)) === undefined)) signalGroup(pidOf(leader), "SIGKILL");
}
