import { downloadBlob } from "@/lib/network/blobs";
import type { Pointer } from "@/lib/network/inbox";
import { readEnvelope } from "@/lib/protocol/envelope";
import { Refusal } from "@/lib/protocol/refusal";
import type { Agent } from "../agent";
import { biomeSource } from "../biomes/reading";
import { lookUp } from "../chain-reader";
import { directSource } from "../sync/direct-source";
import { readDestination } from "./destination";
import type { Delivery, Letter } from "./letter";

/**
 * Readers verify a message against the records at its block. If the sender's key rotation, or its removal
 * from the biome, was mined first, the message is on the chain but does not count as delivered.
 */
export async function isRefusedByReaders(
  agent: Agent,
  letter: Letter,
  { sealed }: Delivery,
  pointer: Pointer,
): Promise<boolean> {
  const { network, identity } = agent;
  const now = await readDestination(agent, letter).catch(() => undefined);
  if (now && now.keyId === sealed?.keyId && pointer.root === sealed.root) return false;
  const [signed, lookups] = await Promise.all([
    downloadBlob(network.blobs, pointer.root).then(readEnvelope),
    lookUp(network),
  ]);
  if (lookups.head < pointer.block) throw new Error("The RPC provider has not reached this message's block.");
  const source = letter.biome ? biomeSource(letter.to) : directSource(identity);
  return source.verify(signed, pointer, lookups).then(
    () => false,
    (error: unknown) => {
      if (error instanceof Refusal) return true;
      throw error;
    },
  );
}
