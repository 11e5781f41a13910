import type { Address } from "viem";
import type { Pointer } from "@/lib/network/inbox";
import type { Envelope } from "@/lib/protocol/envelope";
import type { RefusalReason } from "@/lib/protocol/refusal";

/** What the checks established about an envelope. */
export type Proof = {
  envelope: Envelope;
  signer: Address;
  /** False where the sender's past records could not be read, so today's were used. */
  confirmed: boolean;
  /** For a direct message, the other side's keys that it may be sealed with, likeliest first. */
  peerKeys: string[];
};

export type Verdict =
  | ({ state: "verified" } & Proof)
  | { state: "refused"; reason: RefusalReason; detail: string }
  /** It could not be checked yet. `attempts` is 0 until a first check has failed or stalled. */
  | { state: "pending"; detail: string; attempts: number; retryAt: number }
  /** The agent's account appended it, but it is not one of that agent's direct messages. */
  | { state: "unrelated" }
  /** Its block has left the chain. */
  | { state: "orphaned" };

/** A pointer and the verdict on it. It holds ciphertext only, so it can be cached as it is. */
export type Entry = {
  pointer: Pointer;
  verdict: Verdict;
  /** Missing on entries of version 0.1, whose refusals may rest on record history that it could not see. */
  format?: 2;
};
