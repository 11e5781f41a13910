import { LRUCache } from "lru-cache";
import type { Hex } from "viem";
import { namehash } from "viem/ens";
import { type KeyPair, sharedKey, unseal } from "./box";
import { assertSignedBy, type Signed } from "./document";
import type { Envelope } from "./envelope";
import type { AgentRecords } from "./records";
import { Refusal } from "./refusal";

/** A sender's ENS records now, and when the message was appended to the inbox. */
export type SenderRecords = { now: AgentRecords; atAppend: AgentRecords };

// Without this cache, `namehash` would be 5% of the work of reading each message.
const nodes = new LRUCache<string, Hex>({ max: 1000, memoMethod: (name) => namehash(name) });

export function assertAddressedTo(envelope: Envelope, inboxNode: Hex): void {
  if (nodes.memo(envelope.to) !== inboxNode) {
    throw new Refusal("recipient", `It is addressed to ${envelope.to}, not to this inbox.`);
  }
}

/** Checks that a direct envelope comes from the agent that it names. */
export function assertDirectSender({ document, signer }: Signed<Envelope>, sender: SenderRecords): void {
  if (document.biome || !document.ephemeralPubKey) {
    throw new Refusal("malformed", "It is not a direct message.");
  }
  assertSignedBy(signer, document.from, [sender.now.address, sender.atAppend.address]);
  // Without this check, anyone could sign someone else's ciphertext and claim to have written it.
  if (document.ephemeralPubKey !== sender.atAppend.publicKey) {
    throw new Refusal("sender-key", `It was not sealed with the key that ${document.from} had published.`);
  }
}

/** Decrypts a sent or received message by trying every pair of keys. `peerKey` is the one that worked. */
export function openDirect(
  envelope: Envelope,
  keys: readonly KeyPair[],
  peerKeys: readonly string[],
): { text: string; peerKey: string } {
  for (const peerKey of peerKeys) {
    for (const mine of keys) {
      const text = unseal(envelope, [sharedKey(mine, peerKey)]);
      if (text !== undefined) return { text, peerKey };
    }
  }
  throw new Refusal("decryption", "None of this agent's keys can decrypt it.");
}
