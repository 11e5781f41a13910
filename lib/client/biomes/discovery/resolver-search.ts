import { type Address, type Hex, zeroAddress } from "viem";
import { readContract } from "viem/actions";
import { registryAbi } from "@/lib/network/abis";
import { readResolverTextEvents, type TextRecordEvent } from "@/lib/network/ens/directory";
import { lowerCaseAddress } from "@/lib/network/ens/history/name-events";
import { readRegistration } from "@/lib/network/ens/names";
import { isBiome } from "@/lib/network/ens/records";
import { type InboxPointer, readAllPointers } from "@/lib/network/inbox/pointers";
import { parseSignedEnvelope } from "@/lib/protocol/envelope";
import { namehash } from "@/lib/protocol/namehash";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import type { PinnedReader } from "../../chain/pinned-reader";
import { getOrCreate } from "../../store/get-or-create";

/** Anyone can append to any inbox, so these two limits cap the downloads that a spammer can cause. */
const MAX_INBOXES = 500;
const ROOTS_PER_INBOX = 3;

/**
 * Fallback biome discovery, for an RPC provider that requires a contract address in log queries. It searches
 * the agents' resolvers, which their subnames share, and the resolver of every biome that has a post.
 */
export class BiomeResolverSearch {
  readonly #resolvers = new Set<Address>();
  /** The resolvers that have been searched up to the block `#searchedToBlock`. */
  #searched: Address[] = [];
  #searchedToBlock = -1;
  readonly #agents = new Set<string>();
  /** The inboxes whose names are not known yet, each with its newest roots. */
  readonly #unresolvedInboxes = new Map<Hex, Root[]>();
  readonly #resolvedInboxes = new Set<Hex>();

  /** Returns only the `biome.root` events that are new since the last call. */
  async read(reader: PinnedReader, agents: string[]): Promise<TextRecordEvent[]> {
    const { chain, head } = reader;
    const all = { from: chain.config.fromBlock, to: head };
    const fresh = { from: Math.max(all.from, this.#searchedToBlock + 1), to: head };
    this.#addResolver(chain.config.contracts.ensResolver);
    const [pointers] = await Promise.all([
      readAllPointers(chain, fresh),
      ...agents.filter((name) => !this.#agents.has(name)).map((name) => this.#addAgent(reader, name)),
    ]);
    await this.#queueInboxes(reader, pointers);
    await Promise.all(
      [...this.#unresolvedInboxes].map(([node, roots]) => this.#resolveInboxName(reader, node, roots)),
    );

    const added = [...this.#resolvers].filter((resolver) => !this.#searched.includes(resolver));
    const events = await Promise.all([
      readResolverTextEvents(chain, this.#searched, RECORD_KEY.biomeRoot, fresh),
      readResolverTextEvents(chain, added, RECORD_KEY.biomeRoot, all),
    ]);
    this.#searched = [...this.#searched, ...added];
    this.#searchedToBlock = Math.max(this.#searchedToBlock, head);
    return events.flat();
  }

  #addResolver(resolver: Address | undefined): void {
    if (resolver) this.#resolvers.add(lowerCaseAddress(resolver));
  }

  async #addAgent({ chain }: PinnedReader, name: string): Promise<void> {
    this.#addResolver((await readRegistration(chain, name)).resolver);
    this.#agents.add(name);
  }

  /** Queues inboxes for a name lookup, skipping those whose resolver is already being searched. */
  async #queueInboxes({ chain: { client, config } }: PinnedReader, pointers: InboxPointer[]): Promise<void> {
    const roots = new Map<Hex, Root[]>();
    for (const { node, root } of pointers)
      if (!this.#resolvedInboxes.has(node)) getOrCreate(roots, node, () => []).push(root);
    const registry = { address: config.contracts.ensRegistry, abi: registryAbi } as const;
    await Promise.all(
      [...roots].map(async ([node, found]) => {
        const request = { ...registry, functionName: "resolver", args: [node] } as const;
        const resolver = lowerCaseAddress(await readContract(client, request));
        if (resolver !== zeroAddress && this.#resolvers.has(resolver)) return;
        const hasRoom = this.#unresolvedInboxes.size + this.#resolvedInboxes.size < MAX_INBOXES;
        if (hasRoom || this.#unresolvedInboxes.has(node))
          this.#unresolvedInboxes.set(node, found.slice(-ROOTS_PER_INBOX));
      }),
    );
  }

  /** A pointer has only the inbox's namehash, so the name is read from one of its envelopes. */
  async #resolveInboxName(reader: PinnedReader, node: Hex, roots: Root[]): Promise<void> {
    for (const root of roots) {
      const reading = reader.blob(root).then(parseSignedEnvelope);
      const envelope = (await reading.catch(() => undefined))?.document;
      if (!envelope || namehash(envelope.to) !== node) continue;
      // A stranger's broken resolver must not end the search.
      const biome = await isBiome(reader.chain, envelope.to).catch(() => undefined);
      if (biome === undefined) return;
      if (biome) this.#addResolver((await readRegistration(reader.chain, envelope.to)).resolver);
      this.#unresolvedInboxes.delete(node);
      this.#resolvedInboxes.add(node);
      return;
    }
  }
}
