import pLimit from "p-limit";
import type { Network } from "@/lib/network/network";
import type { MissingLogsError } from "@/lib/network/provider/log-retention";
import { raceTimeout } from "@/lib/network/timeout";
import type { KeyPair } from "@/lib/protocol/box";
import { openDirectMessage } from "@/lib/protocol/direct-message";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { allIdentityKeys, type Identity } from "../agent";
import type { CacheEntry } from "../cache/entry";
import { ChainReader, type ChainSnapshot, shareChainReader } from "../chain/chain-reader";
import type { PinnedReader } from "../chain/pinned-reader";
import { getOrCreate } from "../store/get-or-create";
import { BiomeFollower } from "./biome-follower";
import { directMessageSource } from "./direct-source";
import type { InboxMessage } from "./items";
import { createItemReader, type InboxItem, isMessage, type SourceReader, toPolicyChannel } from "./items";
import { InboxScanner, type ScannerOptions, type SyncProgress } from "./scanner";
import type { InboxSource } from "./source";

type InboxOptions = Pick<ScannerOptions, "cache"> & Partial<ScannerOptions> & { discover?: boolean };

/** The messages and biome posts of any number of agents, kept up to date together. */
export class Inbox {
  identities: Identity[];
  /** Whether to look for biomes that the agents have been added to. */
  discover: boolean;
  snapshot: ChainSnapshot | undefined;
  /**
   * Called after each sync in which the provider lacked old logs. If it is not set, such a sync rejects, so
   * that callers do not mistake partial results for complete ones. `items` has what could be read either way.
   */
  onMissingLogs: ((error: MissingLogsError) => void) | undefined;
  readonly biomes = new BiomeFollower();
  readonly #network: Network;
  readonly #options: InboxOptions & ScannerOptions;
  readonly #scanner: InboxScanner;
  readonly #chainReader: ChainReader;
  readonly #direct = new WeakMap<Identity, SourceReader>();
  readonly #mutex = pLimit(1);
  #queuedSync: Promise<void> | undefined;

  constructor(network: Network, identities: Identity[], options: InboxOptions) {
    this.#network = network;
    this.identities = identities;
    this.discover = options.discover ?? false;
    this.#options = { stallTimeoutMs: 10_000, now: Date.now, onChange() {}, ...options };
    this.#scanner = new InboxScanner(network, this.#options);
    this.#chainReader = new ChainReader(network, options.cache);
    shareChainReader(network, this.#chainReader);
  }

  /**
   * Scans new blocks and retries the entries that are due. With no new block, it costs one request. Callers that
   * arrive together share a sync, which begins after their calls.
   */
  sync(): Promise<void> {
    this.#queuedSync ??= this.#mutex(async () => {
      this.#queuedSync = undefined;
      const dueBy = this.#options.now();
      while (!(await this.#pass(dueBy)));
      const { missing } = this.#network.retention;
      if (missing && !this.onMissingLogs) throw missing;
      if (missing) this.onMissingLogs?.(missing);
    });
    return this.#queuedSync;
  }

  async #pass(dueBy: number): Promise<boolean> {
    const sources = this.#sources();
    const loaded = this.#scanner.load(sources);
    const snapshot = await this.#chainReader.snapshot().finally(() => loaded);
    if (this.snapshot && this.snapshot.recoveries !== snapshot.recoveries) {
      this.#scanner.reset();
      this.biomes.invalidateAfter(-1);
    }
    for (const forkedAfter of snapshot.forks.slice(this.snapshot?.forks.length)) {
      this.#scanner.rescanAfter(forkedAfter);
      this.biomes.invalidateAfter(forkedAfter);
    }
    this.snapshot = snapshot;
    const agents = this.discover ? this.identities.map(({ name }) => name) : undefined;
    const biomes = raceTimeout(this.#options.stallTimeoutMs, this.biomes.refresh(snapshot.reader, agents));
    // Awaited after the scan, not with `Promise.all`, so that a failure never leaves a scan running.
    biomes.catch(() => {});
    if (!(await this.#scanner.pass(sources, snapshot, dueBy))) return false;
    await biomes;
    if (snapshot.recoveries !== this.#network.retention.recoveries) return false;
    return this.#sources().every(({ id }) => sources.some((source) => source.id === id));
  }

  /**
   * Whether a block whose messages are between `parties` may hold something for this inbox. Without `parties`,
   * anything may have changed. It is always true during a sync, which may discover a biome.
   */
  readonly concerns = (parties?: string[]): boolean => {
    if (!parties || this.#mutex.activeCount + this.#mutex.pendingCount > 0) return true;
    const listed = new Set(parties);
    return this.#sources().some(
      ({ node, appenders }) => listed.has(node) || appenders.some((each) => listed.has(each.toLowerCase())),
    );
  };

  progress(): SyncProgress | undefined {
    return this.snapshot && this.#scanner.progress(this.#sources(), this.snapshot.tip.number);
  }

  /** Clears the back-off, so that the next sync retries every pending item. */
  retryNow(): void {
    this.#scanner.retryNow();
  }

  /** Each inbox's items, or one agent's, in chain order. An unchanged item is the same object as before. */
  items(agent?: string): InboxItem[] {
    const identities = this.identities.filter(({ name }) => agent === undefined || name === agent);
    return this.#sourceReaders(identities).flatMap(({ source, read }) => read(this.#scanner.entries(source)));
  }

  /** The messages that an agent has sent to one name, in chain order. No others are decrypted for it. */
  sentMessages({ name }: Identity, to: string): InboxMessage[] {
    const isWanted = ({ verdict }: CacheEntry) =>
      verdict.state === "verified" && verdict.envelope.from === name && verdict.envelope.to === to;
    return this.#sourceReaders(this.identities.filter((each) => each.name === name))
      .flatMap(({ source, read }) => read(this.#scanner.entries(source).filter(isWanted)))
      .filter(isMessage);
  }

  /** The messages and keys that an agent needs to walk a history chain, limited to what its policy allows. */
  async historyReader(identity: Identity, policy: AgentPolicy): Promise<HistoryReadContext> {
    const { reader } = this.snapshot ?? (await this.#chainReader.snapshot());
    const mayRead = (peer: string, biome: boolean) => !getReceiveDenial(policy, toPolicyChannel(peer, biome));
    const messages = this.items()
      .filter(isMessage)
      .filter(({ reader, peer, biome }) => reader === identity.name && mayRead(peer, biome !== undefined));
    const biomes = this.biomes.namesFor([identity]).filter((name) => mayRead(name, true));
    return {
      reader,
      messages,
      keys: mayRead(identity.name, false) ? allIdentityKeys(identity) : [],
      biomeKeys: new Map(biomes.map((name) => [name, this.biomes.keys(name, identity)])),
    };
  }

  #sources(): InboxSource[] {
    return [...new Map(this.#sourceReaders().map(({ source }) => [source.id, source])).values()];
  }

  #sourceReaders(identities = this.identities): SourceReader[] {
    return identities.flatMap((identity) => [
      getOrCreate(this.#direct, identity, () => createDirectReader(identity)),
      ...this.biomes.readings(identity),
    ]);
  }
}

function createDirectReader(identity: Identity): SourceReader {
  return {
    source: directMessageSource(identity),
    read: createItemReader({ reader: identity.name }, ({ envelope, peerKeys }) => ({
      ...openDirectMessage(envelope, allIdentityKeys(identity), peerKeys),
      peer: envelope.from === identity.name ? envelope.to : envelope.from,
    })),
  };
}

/** The messages and keys that one agent uses to decrypt and verify history links. */
export type HistoryReadContext = {
  reader: PinnedReader;
  /** Its verified messages and posts. */
  messages: InboxMessage[];
  keys: KeyPair[];
  /** Keyed by biome name. */
  biomeKeys: Map<string, Uint8Array[]>;
};
