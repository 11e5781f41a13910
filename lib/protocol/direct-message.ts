import { LRUCache } from "lru-cache";
import type { Hex } from "viem";
import { type KeyPair, sharedKey, unseal } from "./box";
import { assertSignedBy, type SignedDocument } from "./document";
import type { Envelope } from "./envelope";
import { InvalidDocumentError } from "./invalid-document-error";
import { namehash } from "./namehash";
import type { AgentRecords } from "./records";

/** A sender's ENS records now, and when the message was appended to the inbox. */
export type SenderRecords = { now: AgentRecords; atAppend: AgentRecords };

// Without this cache, `namehash` would be 5% of the work of reading each message.
const namehashCache = new LRUCache<string, Hex>({ max: 1000, memoMethod: (name) => namehash(name) });

export function assertAddressedTo(envelope: Envelope, inboxNode: Hex): void {
  if (namehashCache.memo(envelope.to) !== inboxNode) {
    throw new InvalidDocumentError("recipient", `It is addressed to ${envelope.to}, not to this inbox.`);
  }
}

/** Checks that a direct envelope comes from the agent that it names. */
export function assertDirectSender(signed: SignedDocument<Envelope>, sender: SenderRecords): void {
  const { document, signer } = signed;
  if (document.biome || !document.ephemeralPubKey) {
    throw new InvalidDocumentError("malformed", "It is not a direct message.");
  }
  assertSignedBy(signer, document.from, [sender.now.address, sender.atAppend.address]);
  // Without this check, anyone could sign someone else's ciphertext and claim to have written it.
  if (document.ephemeralPubKey !== sender.atAppend.publicKey) {
    const message = `It was not sealed with the key that ${document.from} had published.`;
    throw new InvalidDocumentError("sender-key", message);
  }
}

/** Decrypts a sent or received message by trying every pair of keys. `peerKey` is the one that worked. */
export function openDirectMessage(
  envelope: Envelope,
  keys: readonly KeyPair[],
  contactKeys: readonly string[],
): { text: string; peerKey: string } {
  for (const peerKey of contactKeys) {
    for (const keyPair of keys) {
      const text = unseal(envelope, [sharedKey(keyPair, peerKey)]);
      if (text !== undefined) return { text, peerKey };
    }
  }
  throw new InvalidDocumentError("decryption", "None of this agent's keys can decrypt it.");
}
