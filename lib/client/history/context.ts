import {
  createSignedManifest,
  type ManifestAudience,
  type ManifestEntry,
  type SealedManifest,
} from "@/lib/protocol/manifest";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import { type Agent, toAgentAuthor } from "../agent";
import { type InboxMessage, toPolicyChannel } from "../sync/items";

/** A message to attach in a context manifest, with the channel that it was read from. */
export type PinnedMessage = { entry: ManifestEntry; channel: PolicyChannel };

export function toManifestEntry({ envelope, pointer, text }: InboxMessage): ManifestEntry {
  const { ts, from, thread } = envelope;
  return { ts, from, rootHash: pointer.root, thread, body: text };
}

export function toPinnedMessage(message: InboxMessage): PinnedMessage {
  return {
    entry: toManifestEntry(message),
    channel: toPolicyChannel(message.peer, message.biome !== undefined),
  };
}

export function writeContextManifest(
  agent: Agent,
  pins: PinnedMessage[],
  audience: ManifestAudience,
): Promise<SealedManifest> {
  const entries = pins.map(({ entry }) => entry);
  return createSignedManifest(toAgentAuthor(agent), { kind: "context", entries }, audience);
}
