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
  /** Whether `to` is a biome to post in, and not an agent. */
  biome?: boolean;
  text: string;
  links: EnvelopeLinks;
  /** Messages to attach as a context manifest. */
  pins?: Pin[];
  /** Whether to add it to the sender's history chain. */
  chained?: boolean;
  /** The sender has chosen `links.history`, so the new link follows that one and lists this message alone. */
  historyChosen?: boolean;
  /** For an automatic reply: the key of the message that it answers. It is sent to no other. */
  onlyToKey?: string;
  /** For a forward: where its text came from, which the policy asks about. */
  forwardedFrom?: Channel;
};

type Sealing = { envelope: Envelope; root: Root; keyId: string; context?: SealedManifest };

/** How far a letter has come. It is plain data, so a send can be resumed after a reload. */
export type Delivery = {
  sealed?: Sealing;
  uploaded?: boolean;
  /** While it has one, the message may still arrive. */
  slot?: Slot;
  /** When the transaction that is being waited for left, in milliseconds. */
  sentAt?: number;
  landed?: Pointer;
  /** The history link that lists it, or `null` if that could not be stored. */
  link?: Root | null;
};

export type Receipt = { envelope: Envelope; root: Root; tx: Hash; link?: Root };

/** One history chain of the sender's. */
export type Chronicle = {
  /** The link for the next envelope to name. */
  head(): Promise<Root | undefined>;
  /** Stores the link that lists a delivered message. */
  extend(receipt: Receipt, text: string): Promise<Root>;
};

/** A letter's delivery, and what it is carried out with. */
export type Job = {
  delivery: Delivery;
  chronicle?: Chronicle;
  /** Makes `delivery` durable. */
  save?(): Promise<void>;
  /** If it rejects, the transaction does not leave. */
  beforeTransaction?(): Promise<void>;
  /** Resolves once the destination's key is not about to be retired by this device. */
  hold?(): Promise<void>;
  signal?: AbortSignal;
};

export function sealedPart({ sealed }: Delivery): Sealing {
  if (!sealed) throw new Error("The message is not sealed yet.");
  return sealed;
}

/** Every root that the message may arrive under. */
export const rootsOf = ({ sealed, slot }: Delivery): Root[] => [
  ...(sealed ? [sealed.root] : []),
  ...(slot?.roots ?? []),
];
