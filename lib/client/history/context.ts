import {
  type ManifestAudience,
  type ManifestEntry,
  type SealedManifest,
  writeManifest,
} from "@/lib/protocol/manifest";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import { type Agent, toAuthor } from "../agent";
import type { InboxMessage } from "../sync/items";
import { toChannel } from "../sync/items";

/** A message to attach in a context manifest, with the channel that it was read from. */
export type PinnedMessage = { entry: ManifestEntry; channel: PolicyChannel };

export function toManifestEntry({
  envelope: { ts, from, thread },
  pointer,
  text,
}: InboxMessage): ManifestEntry {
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
  return writeManifest(
    toAuthor(agent),
    { kind: "context", entries: pins.map(({ entry }) => entry) },
    audience,
  );
}
