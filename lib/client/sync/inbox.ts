import pLimit from "p-limit";
import type { MissingLogsError } from "@/lib/network/log-retention";
import type { Network } from "@/lib/network/network";
import { openDirect } from "@/lib/protocol/direct-message";
import { receiveDenial } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { allKeys, type Identity } from "../agent";
import { BiomeFollower } from "../biomes/follower";
import { ChainReader, type Look } from "../chain-reader";
import { channelOf } from "../conversations";
import type { Reader } from "../history/links";
import { remember } from "../remember";
import { directSource } from "./direct-source";
import { type Item, isMessage, itemReader, type Reading } from "./items";
import { waitAtMost } from "./patience";
import { Scanner, type ScannerOptions, type SyncProgress } from "./scanner";
import type { Source } from "./source";

type Options = Pick<ScannerOptions, "cache"> & Partial<ScannerOptions> & Partial<Pick<Inbox, "discover">>;

/** The messages and biome posts of any number of agents, kept up to date together. */
export class Inbox {
  identities: Identity[];
  /** Whether to look for biomes that the agents have been added to. */
  discover: boolean;
  look: Look | undefined;
  /**
   * Called after each sync in which the provider lacked old logs. If it is not set, such a sync rejects, so
   * that callers do not mistake partial results for complete ones. `items` has what could be read either way.
   */
  onMissingLogs: ((error: MissingLogsError) => void) | undefined;
  readonly biomes = new BiomeFollower();
  readonly #network: Network;
  readonly #options: Options & ScannerOptions;
  readonly #scanner: Scanner;
  readonly #chain: ChainReader;
  readonly #direct = new WeakMap<Identity, Reading>();
  readonly #turn = pLimit(1);

  constructor(network: Network, identities: Identity[], options: Options) {
    this.#network = network;
    this.identities = identities;
    this.discover = options.discover ?? false;
    this.#options = { patienceMs: 10_000, now: Date.now, onChange() {}, ...options };
    this.#scanner = new Scanner(network, this.#options);
    this.#chain = new ChainReader(network, options.cache);
  }

  /** Scans new blocks and retries the entries that are due. With no new block, it costs one request. */
  sync(): Promise<void> {
    return this.#turn(async () => {
      const dueBy = this.#options.now();
      while (!(await this.#pass(dueBy)));
      const { missing } = this.#network.retention;
      if (missing && !this.onMissingLogs) throw missing;
      if (missing) this.onMissingLogs?.(missing);
    });
  }

  async #pass(dueBy: number): Promise<boolean> {
    const known = this.#sources();
    const loaded = this.#scanner.load(known);
    const look = await this.#chain.look().finally(() => loaded);
    if (this.look && this.look.recoveries !== look.recoveries) {
      this.#scanner.reset();
      this.biomes.doubt(-1);
    }
    this.look = look;
    if (look.forkedAfter !== undefined) {
      this.#scanner.doubt(look.forkedAfter);
      this.biomes.doubt(look.forkedAfter);
    }
    const agents = this.discover ? this.identities.map(({ name }) => name) : undefined;
    const biomes = waitAtMost(this.#options.patienceMs, this.biomes.refresh(look.lookups, agents));
    // Awaited after the scan, not with `Promise.all`, so that a failure never leaves a scan running.
    biomes.catch(() => {});
    if (!(await this.#scanner.pass(known, look, dueBy))) return false;
    await biomes;
    if (look.recoveries !== this.#network.retention.recoveries) return false;
    return this.#sources().every(({ id }) => known.some((source) => source.id === id));
  }

  progress(): SyncProgress | undefined {
    return this.look && this.#scanner.progress(this.#sources(), this.look.tip.number);
  }

  /** Clears the back-off, so that the next sync retries every pending item. */
  retryNow(): void {
    this.#scanner.retryNow();
  }

  /** Each inbox's items, in chain order. An item that has not changed is the same object as before. */
  items(): Item[] {
    return this.#readings().flatMap(({ source, read }) => read(this.#scanner.entries(source)));
  }

  /** The messages and keys that an agent needs to walk a history chain, limited to what its policy allows. */
  async reader(identity: Identity, policy: AgentPolicy): Promise<Reader> {
    const { lookups } = this.look ?? (await this.#chain.look());
    const mayRead = (peer: string, biome: boolean) => !receiveDenial(policy, channelOf(peer, biome));
    const messages = this.items()
      .filter(isMessage)
      .filter(({ reader, peer, biome }) => reader === identity.name && mayRead(peer, biome !== undefined));
    const biomes = this.biomes.namesFor([identity]).filter((name) => mayRead(name, true));
    return {
      lookups,
      messages,
      keys: mayRead(identity.name, false) ? allKeys(identity) : [],
      biomeKeys: new Map(biomes.map((name) => [name, this.biomes.keys(name, identity)])),
    };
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
