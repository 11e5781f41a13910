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
 * Readers judge a message by the records at its block. One whose transaction was overtaken by a rotation of its
 * sender, or by the sender's removal from the biome, is on the chain but not delivered.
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
  if (lookups.head < pointer.block) throw new Error("The network does not show this message's block yet.");
  const source = letter.biome ? biomeSource(letter.to) : directSource(identity);
  return source.verify(signed, pointer, lookups).then(
    () => false,
    (error: unknown) => {
      if (error instanceof Refusal) return true;
      throw error;
    },
  );
}
