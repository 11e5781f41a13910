import { nameField } from "@/lib/protocol/fields";
import { entryAllowing, notAllowed } from "@/lib/server/allowed-names";
import { parseInput, route } from "@/lib/server/route";

/** Lets a user learn that this console would not serve a name before paying for it. */
export const GET = route(async (call) => {
  const name = parseInput(nameField, call.params.name);
  return entryAllowing(call, name) ? { allowed: true } : { allowed: false, why: notAllowed(name) };
});
