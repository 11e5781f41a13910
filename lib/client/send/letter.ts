import type { Hash } from "viem";
import type { Pointer } from "@/lib/network/inbox";
import type { Envelope, EnvelopeLinks } from "@/lib/protocol/envelope";
import type { SealedManifest } from "@/lib/protocol/manifest";
import type { Channel } from "@/lib/protocol/permissions";
import type { Root } from "@/lib/protocol/root";
import type { Pin } from "../history/context";
import type { Slot } from "./slot";

export type Letter = {
  to: string;
  /** Whether `to` is a biome rather than an agent. */
  biome?: boolean;
  text: string;
  links: EnvelopeLinks;
  /** Messages to attach as a context manifest. */
  pins?: Pin[];
  /** Whether to add it to the sender's history chain. */
  chained?: boolean;
  /** The caller set `links.history`, so the new history link follows that one and lists only this message. */
  historyChosen?: boolean;
  /** For an automatic reply: the public key of the original message. The reply is sealed to no other key. */
  onlyToKey?: string;
  /** For a forward: the channel that the text came from, for the policy check. */
  forwardedFrom?: Channel;
};

type Sealing = { envelope: Envelope; root: Root; keyId: string; context?: SealedManifest };

/** The progress of one message. It is plain data and is stored, so a send can resume after a reload. */
export type Delivery = {
  sealed?: Sealing;
  uploaded?: boolean;
  /** The reserved nonce. While this is set, the message may still be mined. */
  slot?: Slot;
  /** When the pending transaction was sent, in milliseconds. */
  sentAt?: number;
  landed?: Pointer;
  /** The history link that lists the message, or `null` if the link could not be stored. */
  link?: Root | null;
};

export type Receipt = { envelope: Envelope; root: Root; tx: Hash; link?: Root };

/** Appends to one of the sender's history chains. */
export type Chronicle = {
  /** The latest link, which the next envelope points to. */
  head(): Promise<Root | undefined>;
  /** Stores the link that lists a delivered message. */
  extend(receipt: Receipt, text: string): Promise<Root>;
};

/** A message's delivery state, and the hooks that its steps call. */
export type Job = {
  delivery: Delivery;
  chronicle?: Chronicle;
  /** Persists `delivery`. */
  save?(): Promise<void>;
  /** If this rejects, the transaction is not sent. */
  beforeTransaction?(): Promise<void>;
  /** Resolves once this device has no queued write that would retire the destination's key. */
  hold?(): Promise<void>;
  signal?: AbortSignal;
};

export function sealedPart({ sealed }: Delivery): Sealing {
  if (!sealed) throw new Error("The message is not sealed yet.");
  return sealed;
}

/** Every root under which the message may be mined. Each re-sealing has a different root. */
export const rootsOf = ({ sealed, slot }: Delivery): Root[] => [
  ...(sealed ? [sealed.root] : []),
  ...(slot?.roots ?? []),
];
