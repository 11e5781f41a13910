import { namehash } from "viem/ens";
import { assertMayPost } from "@/lib/protocol/biome";
import { unseal } from "@/lib/protocol/box";
import { assertAddressedTo } from "@/lib/protocol/direct-message";
import { Refusal } from "@/lib/protocol/refusal";
import type { Identity } from "../agent";
import { isValid } from "../pinned";
import { itemReader, type Reading } from "../sync/items";
import type { Source } from "../sync/source";
import { type BiomeHistory, readBiomeHistory, validVersions, versionAt } from "./history";
import { keyIn, keysHeld } from "./keys";

/** A biome's feed as a sync source. Each post is verified once, however many agents read it. */
export function biomeSource(name: string): Source {
  const node = namehash(name);
  return {
    id: `biome-${node.slice(2, 34)}`,
    node,
    appenders: [],
    async verify({ document: envelope, signer }, pointer, lookups) {
      assertAddressedTo(envelope, node);
      const [history, confirmed] = await Promise.all([
        readBiomeHistory(lookups, name),
        lookups.checkSigner(signer, envelope.from, pointer),
      ]);

      const named = history.versions.filter(({ root }) => root === envelope.biome?.root);
      for (const version of named) if (version.state === "pending") throw new Error(version.detail);
      assertMayPost(envelope, {
        cited: named.find(isValid)?.document,
        atAppend: versionAt(history, pointer)?.document,
      });
      return { envelope, signer, confirmed, peerKeys: [] };
    },
  };
}

/** Decrypts a biome's feed for one agent, using every biome key that the agent has ever been given. */
export function biomeReading(history: BiomeHistory, identity: Identity): Reading {
  const { name } = history;
  const keys = keysHeld(history, identity);
  const given = new Set(
    validVersions(history).flatMap(({ root, document }) => (keyIn(document, identity) ? root : [])),
  );
  return {
    source: biomeSource(name),
    read: itemReader({ reader: identity.name, biome: name }, ({ envelope }) => {
      const text = unseal(envelope, keys);
      if (text !== undefined) return { text, peer: name };
      if (envelope.biome && given.has(envelope.biome.root)) {
        throw new Refusal("decryption", "It is not sealed with the biome's key.");
      }
      return undefined;
    }),
  };
}
