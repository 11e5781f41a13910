import type { InboxPointer } from "@/lib/network/inbox/pointers";
import { downloadBlob } from "@/lib/network/storage/blobs";
import { parseSignedEnvelope } from "@/lib/protocol/envelope";
import { SendError } from "@/lib/protocol/errors";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import type { Agent } from "../agent";
import { getPinnedReader } from "../chain/chain-reader";
import { createBiomeSource } from "../sync/biome-source";
import { directMessageSource } from "../sync/direct-source";
import { readDestination } from "./destination";
import type { DeliveryState, OutgoingMessage } from "./outgoing-message";

/**
 * Readers verify a message against the records at its block. If the sender's key rotation, or its removal
 * from the biome, was mined first, the message is on the chain but does not count as delivered.
 */
export async function isRefusedByReaders(
  agent: Agent,
  message: OutgoingMessage,
  { sealed }: DeliveryState,
  pointer: InboxPointer,
): Promise<boolean> {
  const { network, identity } = agent;
  const destination = await readDestination(agent, message).catch(() => undefined);
  if (destination && destination.keyId === sealed?.keyId && pointer.root === sealed.root) return false;
  const [signed, reader] = await Promise.all([
    downloadBlob(network.blobs, pointer.root).then(parseSignedEnvelope),
    getPinnedReader(network),
  ]);
  if (reader.head < pointer.block)
    throw new SendError("OUTCOME_UNKNOWN", "The RPC provider has not reached this message's block.");
  const source = message.biome ? createBiomeSource(message.to) : directMessageSource(identity);
  return source.verify(signed, pointer, reader).then(
    () => false,
    (error: unknown) => {
      if (error instanceof InvalidDocumentError) return true;
      throw error;
    },
  );
}
