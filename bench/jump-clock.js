// Preloaded into a bot. Each line on its standard input sets its clock forward by so many milliseconds, as a sleep does.
import { createInterface } from "node:readline";

const realNow = Date.now;
let aheadMs = 0;
Date.now = () => realNow() + aheadMs;
createInterface({ input: process.stdin }).on("line", (line) => {
  aheadMs += Number(line);
});
