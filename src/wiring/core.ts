import type { Configuration } from "../config/configuration.ts";
import { ensureStore, homePaths } from "../config/home.ts";
import { errorMessage } from "../core/errors.ts";
import { type Log, logToStderr } from "../core/log.ts";
import type { Core } from "../engine/core.ts";
import { openLedger } from "../ledger/ledger.ts";
import { type Clock, systemClock } from "../time/clock.ts";
import { maskUrlKeys } from "./url-keys.ts";

/** Opens a home's ledger for writing. The caller closes it. */
export function openCore(
  config: Configuration,
  { clock = systemClock, log = logToStderr, busyTimeoutMs }: { clock?: Clock; log?: Log; busyTimeoutMs?: number } = {},
): Core {
  const { home, mask } = config;
  ensureStore(home);
  const masked: Log = (level, message) => log(level, mask(message));
  const ledger = openLedger(homePaths(home).ledger, busyTimeoutMs);
  let keysReadAt = ledger.foreignVersion();
  maskUrlKeys(config, ledger.sql);
  let isFresh = false;
  let reported: unknown;

  /** Another process may have changed chat.json or made a URL key. One look serves all that is done before the next await. */
  function catalog() {
    if (isFresh) return config.catalog;
    isFresh = true;
    queueMicrotask(() => {
      isFresh = false;
    });
    try {
      const version = ledger.isOpen() ? ledger.foreignVersion() : keysReadAt;
      if (version !== keysReadAt) maskUrlKeys(config, ledger.sql);
      keysReadAt = version;
      config.chat.refresh();
    } catch (error) {
      if (error !== reported) masked("error", errorMessage(error));
      reported = error;
    }
    return config.catalog;
  }

  return {
    home,
    env: config.environment.values,
    ledger,
    clock,
    log: masked,
    mask,
    catalog,
    trouble: (error) => masked("error", errorMessage(error)),
  };
}
