import { type Network, readHead } from "@/lib/network/network";
import { RecordHistory } from "@/lib/network/record-history";
import { openDirect } from "@/lib/protocol/direct-message";
import { allKeys, type Identity } from "../agent";
import { remember } from "../remember";
import { directSource } from "./direct-source";
import { type Item, itemReader } from "./items";
import { Lookups } from "./lookups";
import { Scanner, type ScannerOptions } from "./scanner";
import type { Source } from "./source";

type Reading = { source: Source; read: ReturnType<typeof itemReader> };

/** The messages of any number of agents, kept up to date together. */
export class Inbox {
  identities: Identity[];
  readonly #network: Network;
  readonly #scanner: Scanner;
  readonly #history: RecordHistory;
  readonly #readings = new WeakMap<Identity, Reading>();

  constructor(network: Network, identities: Identity[], options: ScannerOptions) {
    this.identities = identities;
    this.#network = network;
    this.#scanner = new Scanner(network, options);
    this.#history = new RecordHistory(network);
  }

  /** Reads the blocks since the last call, and retries what is due. With no new block, it is one request. */
  async sync(): Promise<void> {
    const sources = this.identities.map((identity) => this.#reading(identity).source);
    await this.#scanner.load(sources);
    const head = await readHead(this.#network);
    await this.#scanner.scan(sources, head, new Lookups(this.#network, this.#history, head));
  }

  /** Each agent's items, in chain order. An item that has not changed is the same object as before. */
  items(): Item[] {
    return this.identities.flatMap((identity) => {
      const { source, read } = this.#reading(identity);
      return read(this.#scanner.entries(source));
    });
  }

  #reading(identity: Identity): Reading {
    return remember(this.#readings, identity, () => ({
      source: directSource(identity),
      read: itemReader(identity.name, ({ envelope, peerKeys }) => ({
        ...openDirect(envelope, allKeys(identity), peerKeys),
        peer: envelope.from === identity.name ? envelope.to : envelope.from,
      })),
    }));
  }
}
