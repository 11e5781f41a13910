import type { Address, Hex } from "viem";
import type { Pointer } from "@/lib/network/inbox";
import type { Signed } from "@/lib/protocol/document";
import type { Envelope } from "@/lib/protocol/envelope";
import type { Lookups } from "../lookups";
import type { Proof } from "./entry";

/** An inbox to follow, and the rules for what arrives in it. */
export type Source = {
  /** Keys the cache, and is safe as a file name. */
  id: string;
  node: Hex;
  /** Accounts whose appends to other inboxes belong here too, as sent messages. */
  appenders: Address[];
  /** Throws a `Refusal` for an invalid envelope. Gives `undefined` for one that is another's business. */
  verify(signed: Signed<Envelope>, pointer: Pointer, lookups: Lookups): Promise<Proof | undefined>;
};
