import { claimSchema } from "@/lib/a2a/model/work";
import { claimTurns } from "@/lib/server/a2a/claim";
import { parseInput, readJson, route } from "@/lib/server/route";

export const POST = route(async (call) =>
  claimTurns(call, parseInput(claimSchema, await readJson(call.request))),
);
