import {
  type Audience,
  type ManifestEntry,
  type SealedManifest,
  writeManifest,
} from "@/lib/protocol/manifest";
import type { Channel } from "@/lib/protocol/permissions";
import { type Agent, authorOf } from "../agent";
import { channelOf } from "../conversations";
import type { Message } from "../sync/items";

/** A message to attach in a context manifest, with the channel that it was read from. */
export type Pin = { entry: ManifestEntry; channel: Channel };

export function entryOfMessage({ envelope: { ts, from, thread }, pointer, text }: Message): ManifestEntry {
  return { ts, from, rootHash: pointer.root, thread, body: text };
}

export function pinOf(message: Message): Pin {
  return { entry: entryOfMessage(message), channel: channelOf(message.peer, message.biome !== undefined) };
}

export function writeContext(agent: Agent, pins: Pin[], audience: Audience): Promise<SealedManifest> {
  return writeManifest(
    authorOf(agent),
    { kind: "context", entries: pins.map(({ entry }) => entry) },
    audience,
  );
}
