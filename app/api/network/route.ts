import { servedAt } from "@/lib/network/descriptor";
import { route } from "@/lib/server/route";

export const GET = route(async ({ facts, caller }) => servedAt(facts, caller.origin));
