import { nameField } from "@/lib/protocol/fields";
import { findAllowlistEntry, notAllowedMessage } from "@/lib/server/config/allowed-names";
import { parseInput, route } from "@/lib/server/http/route";

/** Lets a user learn that this console would not serve a name before paying for it. */
export const GET = route(async (call) => {
  const name = parseInput(nameField, call.params.name);
  return findAllowlistEntry(call, name)
    ? { allowed: true }
    : { allowed: false, why: notAllowedMessage(name) };
});
