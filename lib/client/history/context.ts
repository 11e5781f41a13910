import {
  type ManifestAudience,
  type ManifestEntry,
  type SealedManifest,
  writeManifest,
} from "@/lib/protocol/manifest";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import { type Agent, toAuthor } from "../agent";
import { type InboxMessage, toChannel } from "../sync/items";

/** A message to attach in a context manifest, with the channel that it was read from. */
export type PinnedMessage = { entry: ManifestEntry; channel: PolicyChannel };

export function toManifestEntry({ envelope, pointer, text }: InboxMessage): ManifestEntry {
  const { ts, from, thread } = envelope;
  return { ts, from, rootHash: pointer.root, thread, body: text };
}

export function toPinnedMessage(message: InboxMessage): PinnedMessage {
  return { entry: toManifestEntry(message), channel: toChannel(message.peer, message.biome !== undefined) };
}

export function writeContextManifest(
  agent: Agent,
  pins: PinnedMessage[],
  audience: ManifestAudience,
): Promise<SealedManifest> {
  const entries = pins.map(({ entry }) => entry);
  return writeManifest(toAuthor(agent), { kind: "context", entries }, audience);
}
