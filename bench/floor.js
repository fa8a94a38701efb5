// The required libraries, loaded and doing nothing but poll.
import "better-sqlite3";
import "croner";
import "lowdb";
import "yaml";
import "zod";
import { Bot } from "grammy";

new Bot(process.env.TELEGRAM_BOT_TOKEN, { client: { apiRoot: process.env.TELEGRAM_API_ROOT } }).start();
