import { assertMayPost } from "@/lib/protocol/biome";
import { unseal } from "@/lib/protocol/box";
import { assertAddressedTo } from "@/lib/protocol/direct-message";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { namehash } from "@/lib/protocol/namehash";
import type { Identity } from "../agent";
import { type BiomeHistory, biomeVersionAt, readBiomeHistory, validBiomeVersions } from "../biomes/history";
import { allBiomeKeys, findBiomeKey } from "../biomes/keys";
import { isValidVersion } from "../chain/record-versions";
import { createItemReader, type SourceReader } from "./items";
import type { InboxSource } from "./source";

/** A biome's feed as a sync source. Each post is verified once, however many agents read it. */
export function createBiomeSource(name: string): InboxSource {
  const node = namehash(name);
  return {
    id: `biome-${node.slice(2, 34)}`,
    node,
    appenders: [],
    async verify({ document: envelope, signer }, pointer, reader) {
      assertAddressedTo(envelope, node);
      const [history, confirmed] = await Promise.all([
        readBiomeHistory(reader, name),
        reader.checkSigner(signer, envelope.from, pointer),
      ]);

      const citedVersions = history.versions.filter(({ root }) => root === envelope.biome?.root);
      for (const version of citedVersions) if (version.state === "pending") throw new Error(version.detail);
      assertMayPost(envelope, {
        cited: citedVersions.find(isValidVersion)?.document,
        atAppend: biomeVersionAt(history, pointer)?.document,
      });
      return { envelope, signer, confirmed, peerKeys: [] };
    },
  };
}

/** Decrypts a biome's feed for one agent, using every biome key that the agent has ever been given. */
export function createBiomeReader(history: BiomeHistory, identity: Identity): SourceReader {
  const { name } = history;
  const keys = allBiomeKeys(history, identity);
  const readableRoots = new Set(
    validBiomeVersions(history).flatMap(({ root, document }) =>
      findBiomeKey(document, identity) ? root : [],
    ),
  );
  return {
    source: createBiomeSource(name),
    read: createItemReader({ reader: identity.name, biome: name }, ({ envelope }) => {
      const text = unseal(envelope, keys);
      if (text !== undefined) return { text, peer: name };
      if (envelope.biome && readableRoots.has(envelope.biome.root)) {
        throw new InvalidDocumentError("decryption", "It is not sealed with the biome's key.");
      }
      return undefined;
    }),
  };
}
