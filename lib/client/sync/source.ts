import type { Address, Hex } from "viem";
import type { InboxPointer } from "@/lib/network/inbox/pointers";
import type { SignedDocument } from "@/lib/protocol/document";
import type { Envelope } from "@/lib/protocol/envelope";
import type { VerifiedEnvelope } from "../cache/entry";
import type { PinnedReader } from "../chain/pinned-reader";

/** An inbox to scan, and the function that verifies its envelopes. */
export type InboxSource = {
  /** The cache key. It is safe to use as a file name. */
  id: string;
  node: Hex;
  /** Accounts whose appends to other inboxes belong here too, as sent messages. */
  appenders: Address[];
  /** Throws `InvalidDocumentError` for a bad envelope. Returns `undefined` for another source's. */
  verify(
    signed: SignedDocument<Envelope>,
    pointer: InboxPointer,
    reader: PinnedReader,
  ): Promise<VerifiedEnvelope | undefined>;
};
