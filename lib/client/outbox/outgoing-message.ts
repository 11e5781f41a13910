import type { Hash } from "viem";
import type { InboxPointer } from "@/lib/network/inbox/pointers";
import type { Envelope, EnvelopeLinks } from "@/lib/protocol/envelope";
import type { SealedManifest } from "@/lib/protocol/manifest";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import { withFiles } from "@/lib/protocol/request";
import type { Root } from "@/lib/protocol/root";
import type { SealedFiles } from "../files/sealed-files";
import type { PinnedMessage } from "../history/context";
import type { ChunkStore } from "../store/chunk-store";
import type { NonceReservation } from "./nonce-reservation";

export type OutgoingMessage = {
  to: string;
  /** Whether `to` is a biome rather than an agent. */
  biome?: boolean;
  text: string;
  links: EnvelopeLinks;
  /** The roots of its files' chunks, which wait in the device's chunk store. */
  chunks?: Root[];
  /** Messages to attach as a context manifest. */
  pins?: PinnedMessage[];
  /** Whether to add it to the sender's history chain. */
  chained?: boolean;
  /** The caller set `links.history`, so the new history link follows that one and lists only this message. */
  historyChosen?: boolean;
  /** For an automatic reply: the public key of the original message. The reply is sealed to no other key. */
  onlyToKey?: string;
  /** For a forward: the channel that the text came from, for the policy check. */
  forwardedFrom?: PolicyChannel;
};

type SealedMessage = { envelope: Envelope; root: Root; keyId: string; context?: SealedManifest };

/** The progress of one message. It is plain data and is stored, so a send can resume after a reload. */
export type DeliveryState = {
  chunksUploaded?: number;
  sealed?: SealedMessage;
  uploaded?: boolean;
  /** The reserved nonce. While this is set, the message may still be mined. */
  slot?: NonceReservation;
  /** When the pending transaction was sent, in milliseconds. */
  sentAt?: number;
  landed?: InboxPointer;
  /** The history link that lists the message, or `null` if the link could not be stored. */
  link?: Root | null;
};

export type SendReceipt = { envelope: Envelope; root: Root; tx: Hash; link?: Root };

/** Appends to one of the sender's history chains. */
export type HistoryWriter = {
  /** The latest link, which the next envelope points to. */
  head(): Promise<Root | undefined>;
  /** Stores the link that lists a delivered message. */
  extend(receipt: SendReceipt, text: string): Promise<Root>;
};

/** A message's delivery state, and the hooks that its steps call. */
export type DeliveryJob = {
  delivery: DeliveryState;
  historyWriter?: HistoryWriter;
  chunkStore?: ChunkStore;
  /** Called when `delivery` has changed within a step. */
  onProgress?(): void;
  /** Persists `delivery`. */
  save?(): Promise<void>;
  /** If this rejects, the transaction is not sent. */
  beforeTransaction?(): Promise<void>;
  /** Resolves once this device has no queued write that would retire the destination's key. */
  waitForKeyChanges?(): Promise<void>;
  signal?: AbortSignal;
};

export function getSealedMessage({ sealed }: DeliveryState): SealedMessage {
  if (!sealed) throw new Error("The message is not sealed yet.");
  return sealed;
}

/** Every root under which the message may be mined. Each re-sealing has a different root. */
export const getPossibleRoots = ({ sealed, slot }: DeliveryState): Root[] => [
  ...(sealed ? [sealed.root] : []),
  ...(slot?.roots ?? []),
];

export const attachFiles = (message: OutgoingMessage, { files, chunks }: SealedFiles): OutgoingMessage => ({
  ...message,
  text: withFiles(message.text, files),
  chunks: chunks.length > 0 ? chunks : undefined,
});
