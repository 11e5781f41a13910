import { type Address, type Hex, zeroAddress } from "viem";
import { readContract } from "viem/actions";
import { namehash } from "viem/ens";
import { registryAbi } from "@/lib/network/abis";
import { readTextEventsOf, type TextEvent } from "@/lib/network/directory";
import { readTitle } from "@/lib/network/ens-names";
import { isBiome } from "@/lib/network/ens-records";
import { type Pointer, readAllPointers } from "@/lib/network/inbox";
import { lowerCase } from "@/lib/network/name-events";
import { readEnvelope } from "@/lib/protocol/envelope";
import { RECORD } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import type { Lookups } from "../lookups";
import { remember } from "../remember";

/** Anyone can append to any inbox, so these two limits cap the downloads that a spammer can cause. */
const MAX_INBOXES = 500;
const ROOTS_PER_INBOX = 3;

/**
 * Fallback biome discovery, for an RPC provider that requires a contract address in log queries. It searches
 * the agents' resolvers, which their subnames share, and the resolver of every biome that has a post.
 */
export class ResolverSearch {
  readonly #resolvers = new Set<Address>();
  /** The resolvers that have been searched up to the block `#through`. */
  #searched: Address[] = [];
  #through = -1;
  readonly #agents = new Set<string>();
  /** The inboxes whose names are not known yet, each with its newest roots. */
  readonly #unnamed = new Map<Hex, Root[]>();
  readonly #done = new Set<Hex>();

  /** Returns only the `biome.root` events that are new since the last call. */
  async read(lookups: Lookups, agents: string[]): Promise<TextEvent[]> {
    const { ledger, head } = lookups;
    const all = { from: ledger.facts.fromBlock, to: head };
    const fresh = { from: Math.max(all.from, this.#through + 1), to: head };
    this.#add(ledger.facts.contracts.ensResolver);
    const [pointers] = await Promise.all([
      readAllPointers(ledger, fresh),
      ...agents.filter((name) => !this.#agents.has(name)).map((name) => this.#addAgent(lookups, name)),
    ]);
    await this.#noteInboxes(lookups, pointers);
    await Promise.all([...this.#unnamed].map(([node, roots]) => this.#name(lookups, node, roots)));

    const added = [...this.#resolvers].filter((resolver) => !this.#searched.includes(resolver));
    const events = await Promise.all([
      readTextEventsOf(ledger, this.#searched, RECORD.biomeRoot, fresh),
      readTextEventsOf(ledger, added, RECORD.biomeRoot, all),
    ]);
    this.#searched = [...this.#searched, ...added];
    this.#through = Math.max(this.#through, head);
    return events.flat();
  }

  #add(resolver: Address | undefined): void {
    if (resolver) this.#resolvers.add(lowerCase(resolver));
  }

  async #addAgent({ ledger }: Lookups, name: string): Promise<void> {
    this.#add((await readTitle(ledger, name)).resolver);
    this.#agents.add(name);
  }

  /** Queues inboxes for a name lookup, skipping those whose resolver is already being searched. */
  async #noteInboxes({ ledger: { client, facts } }: Lookups, pointers: Pointer[]): Promise<void> {
    const roots = new Map<Hex, Root[]>();
    for (const { node, root } of pointers)
      if (!this.#done.has(node)) remember(roots, node, () => []).push(root);
    const registry = {
      address: facts.contracts.ensRegistry,
      abi: registryAbi,
      functionName: "resolver",
    } as const;
    await Promise.all(
      [...roots].map(async ([node, found]) => {
        const resolver = lowerCase(await readContract(client, { ...registry, args: [node] }));
        if (resolver !== zeroAddress && this.#resolvers.has(resolver)) return;
        if (this.#unnamed.has(node) || this.#unnamed.size + this.#done.size < MAX_INBOXES)
          this.#unnamed.set(node, found.slice(-ROOTS_PER_INBOX));
      }),
    );
  }

  /** A pointer has only the inbox's namehash, so the name is read from one of its envelopes. */
  async #name(lookups: Lookups, node: Hex, roots: Root[]): Promise<void> {
    for (const root of roots) {
      const envelope = (
        await lookups
          .blob(root)
          .then(readEnvelope)
          .catch(() => undefined)
      )?.document;
      if (!envelope || namehash(envelope.to) !== node) continue;
      // A stranger's broken resolver must not end the search.
      const biome = await isBiome(lookups.ledger, envelope.to).catch(() => undefined);
      if (biome === undefined) return;
      if (biome) this.#add((await readTitle(lookups.ledger, envelope.to)).resolver);
      this.#unnamed.delete(node);
      this.#done.add(node);
      return;
    }
  }
}
