import { uploadBlob } from "@/lib/network/blobs";
import { encodeDocument } from "@/lib/protocol/document";
import { writeManifest } from "@/lib/protocol/manifest";
import type { Root } from "@/lib/protocol/root";
import { type Agent, authorOf } from "../agent";
import type { Receipt } from "./delivery";
import { readDestination } from "./destination";

/** Stores the manifest that lists a delivered message. The next envelope names it as its `history`. */
export async function storeHistoryLink(
  agent: Agent,
  { envelope, root }: Receipt,
  body: string,
): Promise<Root> {
  const { ts, from, to, thread, history } = envelope;
  const { audience } = await readDestination(agent, { to, biome: envelope.biome !== undefined });
  const entries = [{ ts, from, rootHash: root, thread, body }];
  const link = await writeManifest(authorOf(agent), { kind: "history", entries, prev: history }, audience);
  return uploadBlob(agent.network.blobs, encodeDocument(link));
}
