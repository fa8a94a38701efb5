/** Telegram gives these as the sender for every anonymous admin, every channel, and its own service messages. */
export const SHARED_USER_IDS = ["1087968824", "136817688", "777000"];
