import type { Network } from "@/lib/network/network";
import { openDirect } from "@/lib/protocol/direct-message";
import { allKeys, type Identity } from "../agent";
import { BiomeFollower } from "../biomes/follower";
import { chainReader } from "../chain-reader";
import type { Lookups } from "../lookups";
import { remember } from "../remember";
import { directSource } from "./direct-source";
import { type Item, itemReader, type Reading } from "./items";
import { waitAtMost } from "./patience";
import { Scanner, type ScannerOptions } from "./scanner";
import type { Source } from "./source";

type Options = Omit<ScannerOptions, "patienceMs"> & {
  patienceMs?: number;
  /** Whether to look for biomes that the agents have been added to. */
  discover?: boolean;
};

/** The messages and biome posts of any number of agents, kept up to date together. */
export class Inbox {
  identities: Identity[];
  /** The block that the last sync reached. */
  head = 0;
  readonly biomes = new BiomeFollower();
  readonly #options: Options & { patienceMs: number };
  readonly #scanner: Scanner;
  readonly #lookUp: () => Promise<Lookups>;
  readonly #direct = new WeakMap<Identity, Reading>();

  constructor(network: Network, identities: Identity[], options: Options) {
    this.identities = identities;
    this.#options = { patienceMs: 10_000, ...options };
    this.#scanner = new Scanner(network, this.#options);
    this.#lookUp = chainReader(network, options.cache);
  }

  /** Reads the blocks since the last call, and retries what is due. With no new block, it is one request. */
  async sync(): Promise<void> {
    const known = this.#sources();
    await this.#scanner.load(known);
    const lookups = await this.#lookUp();
    const agents = this.#options.discover ? this.identities.map(({ name }) => name) : undefined;
    await Promise.all([
      this.#scanner.scan(known, lookups),
      waitAtMost(this.#options.patienceMs, this.biomes.refresh(lookups, agents)),
    ]);
    const found = this.#sources().filter(({ id }) => !known.some((source) => source.id === id));
    await this.#scanner.scan(found, lookups);
    this.head = lookups.head;
  }

  /** Each inbox's items, in chain order. An item that has not changed is the same object as before. */
  items(): Item[] {
    return this.#readings().flatMap(({ source, read }) => read(this.#scanner.entries(source)));
  }

  #sources(): Source[] {
    return [...new Map(this.#readings().map(({ source }) => [source.id, source])).values()];
  }

  #readings(): Reading[] {
    return this.identities.flatMap((identity) => [
      remember(this.#direct, identity, () => directReading(identity)),
      ...this.biomes.readings(identity),
    ]);
  }
}

function directReading(identity: Identity): Reading {
  return {
    source: directSource(identity),
    read: itemReader({ reader: identity.name }, ({ envelope, peerKeys }) => ({
      ...openDirect(envelope, allKeys(identity), peerKeys),
      peer: envelope.from === identity.name ? envelope.to : envelope.from,
    })),
  };
}
