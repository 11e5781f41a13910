import { zeroHash } from "viem";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BiomeReceivedMessage, ReceivedMessage } from "./types";

export const toReceivedMessage = (message: InboxMessage): ReceivedMessage => ({
  ...commonFields(message),
  origin: "public",
  replyTo: message.envelope.replyTo ?? zeroHash,
});

export const toBiomeReceivedMessage = (message: InboxMessage): BiomeReceivedMessage => ({
  ...commonFields(message),
  origin: "biome",
  biomeName: message.peer,
  biomeVersion: message.envelope.biome?.version ?? 0,
});

function commonFields({
  envelope: { from, ts, replyTo, thread, context, history },
  text,
  pointer,
}: InboxMessage) {
  return {
    from,
    text,
    ts,
    rootHash: pointer.root,
    blockNumber: BigInt(pointer.block),
    replyTo,
    thread,
    context,
    history,
  };
}
