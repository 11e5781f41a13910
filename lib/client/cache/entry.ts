import type { Address } from "viem";
import type { InboxPointer } from "@/lib/network/inbox/pointers";
import type { Envelope } from "@/lib/protocol/envelope";
import type { RefusalReason } from "@/lib/protocol/invalid-document-error";

export type VerifiedEnvelope = {
  envelope: Envelope;
  signer: Address;
  /** False if the sender's past records could not be read, so the current ones were used. */
  confirmed: boolean;
  /** For a direct message, the contact's public keys that it may be sealed with, most likely first. */
  peerKeys: string[];
};

export type SyncVerdict =
  | ({ state: "verified" } & VerifiedEnvelope)
  | { state: "refused"; reason: RefusalReason; detail: string }
  /** It could not be checked yet. `attempts` is 0 until a first check has failed or stalled. */
  | { state: "pending"; detail: string; attempts: number; retryAt: number }
  /** The agent's account appended it, but it is not one of that agent's direct messages. */
  | { state: "unrelated" }
  /** A reorg removed its block. */
  | { state: "orphaned" };

/** An inbox pointer and the result of verifying it. It holds no plaintext, so it is safe to cache. */
export type CacheEntry = {
  pointer: InboxPointer;
  verdict: SyncVerdict;
  /** Missing on entries from version 0.1, whose refusals may be due to incomplete record history. */
  format?: 2;
};
