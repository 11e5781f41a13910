import { zeroHash } from "viem";
import { filesOf, textWithoutFiles } from "@/lib/client/requests/body";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { Root } from "@/lib/protocol/root";
import type { ReceivedFile } from "./types";

export type ReceivedMessage = {
  origin: "public";
  from: string;
  text: string;
  ts: number;
  rootHash: Root;
  /** All zeros if the message is not a reply, as in the reference SDK. */
  replyTo: Root;
  blockNumber: bigint;
  thread?: string;
  context?: Root;
  history?: Root;
  files?: ReceivedFile[];
};

export type BiomeReceivedMessage = Omit<ReceivedMessage, "origin" | "replyTo"> & {
  origin: "biome";
  biomeName: string;
  biomeVersion: number;
  replyTo?: Root;
};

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

function commonFields(message: InboxMessage) {
  const { envelope, pointer } = message;
  const [text, files] = [textWithoutFiles(message), filesOf(message)];
  const { from, ts, replyTo, thread, context, history } = envelope;
  const blockNumber = BigInt(pointer.block);
  return {
    from,
    text,
    ts,
    rootHash: pointer.root,
    blockNumber,
    replyTo,
    thread,
    context,
    history,
    ...(files.length > 0 && { files }),
  };
}
