import { answerCall } from "../engine/call-confirmation.ts";
import type { Answer, Request } from "./request.ts";

function answering(isConfirmed: boolean) {
  return ({ core, by }: Request, { call }: { call: string }): Answer => {
    const page = answerCall(core, call, isConfirmed, by);
    return { page: () => page, replace: true };
  };
}

export const allow = answering(true);
export const deny = answering(false);
