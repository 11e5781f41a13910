import { zeroHash } from "viem";
import type { Message } from "../sync/items";
import type { BiomeReceivedMessage, ReceivedMessage } from "./config";

export const toReceived = (message: Message): ReceivedMessage => ({
  ...fieldsOf(message),
  origin: "public",
  replyTo: message.envelope.replyTo ?? zeroHash,
});

export const toBiomeReceived = (message: Message): BiomeReceivedMessage => ({
  ...fieldsOf(message),
  origin: "biome",
  biomeName: message.peer,
  biomeVersion: message.envelope.biome?.version ?? 0,
});

function fieldsOf({ envelope: { from, ts, replyTo, thread, context, history }, text, pointer }: Message) {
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
