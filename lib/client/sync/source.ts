import type { Address, Hex } from "viem";
import type { Pointer } from "@/lib/network/inbox";
import type { Signed } from "@/lib/protocol/document";
import type { Envelope } from "@/lib/protocol/envelope";
import type { Lookups } from "../lookups";
import type { Proof } from "./entry";

/** An inbox to scan, and the function that verifies its envelopes. */
export type Source = {
  /** The cache key. It is safe to use as a file name. */
  id: string;
  node: Hex;
  /** Accounts whose appends to other inboxes belong here too, as sent messages. */
  appenders: Address[];
  /** Throws `InvalidDocumentError` for a bad envelope. Returns `undefined` for another source's. */
  verify(signed: Signed<Envelope>, pointer: Pointer, lookups: Lookups): Promise<Proof | undefined>;
};
