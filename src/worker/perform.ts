import type { BotEnvironment } from "../config/environment.ts";
import { expand } from "../config/expand.ts";
import { collectSecrets } from "../config/secret-values.ts";
import { errorMessage } from "../core/errors.ts";
import type { Environment, RunContext } from "../core/execution.ts";
import type { Job, StoredJob, Task } from "../core/job.ts";
import { failure, type Result } from "../core/result.ts";
import { kindOf } from "../kinds/kinds.ts";
import { runJob } from "../kinds/run-job.ts";
import { systemClock } from "../time/clock.ts";
import { type Order, PROTOCOL } from "./messages.ts";

/** Makes the function that carries out an order in a worker's own home, with its own secrets. That never rejects. */
export function createPerformer(home: string, { values: env, secrets: known }: BotEnvironment) {
  const secrets = collectSecrets(known, env);
  const { mask } = secrets;
  const refuse = (cause: string) => failure("error", mask(cause), { neverStarted: true });

  return async (order: Order, control: Pick<RunContext, "signal" | "onProcess">): Promise<Result> => {
    if (order.protocol !== PROTOCOL) return refuse("The bot and the worker run different versions of whileaway.");
    try {
      const job = jobOf(order.card, env);
      secrets.addNamedIn(JSON.stringify(job.written));
      secrets.addJob(job);
      return await runJob(job, { ...order.input, ...control, home, env, mask }, systemClock);
    } catch (error) {
      return refuse(`On the worker ${order.card?.worker}: ${errorMessage(error)}`);
    }
  };
}

/** Only `jobs.yaml` may name a variable, and in a command it is the shell that expands it. */
function jobOf(card: StoredJob, env: Environment): Job {
  const expands = (path: string, text: string) => card.origin === "file" && !kindOf(card).isForShell?.(path, text);
  return { ...card, task: expand(card.written, env, expands) as Task };
}
