import type { Hex } from "viem";
import { mayBeAbout, readTextEvents } from "@/lib/network/directory";
import { biomeSchema } from "@/lib/protocol/biome";
import { parseDocument, parseJson } from "@/lib/protocol/document";
import { bytes32Field } from "@/lib/protocol/fields";
import { RECORD } from "@/lib/protocol/records";
import { Refusal } from "@/lib/protocol/refusal";
import type { Root } from "@/lib/protocol/root";
import type { Lookups } from "../lookups";
import { remember } from "../remember";
import { ResolverSearch } from "./resolver-search";

/**
 * An index of the network's biomes and everyone ever listed in them, built from resolver events. It lets a
 * member discover a biome without an invitation. Nothing here is verified: `readBiomeHistory` does that.
 */
export class BiomeDirectory {
  readonly #members = new Map<string, Set<string>>();
  readonly #unread = new Set<{ node: Hex | undefined; root: Root }>();
  #through = -1;
  #doubts = 0;
  #fallback = new ResolverSearch();
  #reading: Promise<void> | undefined;

  /** False once the provider has rejected or truncated a search. `BiomeResolverSearch` then finds most. */
  whole = true;

  get names(): string[] {
    return [...this.#members.keys()];
  }

  /** The biomes that list any of `agents`, or once did. */
  listing(agents: string[]): string[] {
    return this.names.filter((name) => agents.some((agent) => this.#members.get(name)?.has(agent)));
  }

  /** Makes the next refresh rescan the blocks after `block`, as after a reorg. */
  doubt(block: number): void {
    this.#through = Math.min(this.#through, block);
    this.#doubts++;
    this.#fallback = new ResolverSearch();
  }

  /** If the search is incomplete, the fallback search starts from the resolvers of `agents`. */
  async refresh(lookups: Lookups, agents: string[]): Promise<this> {
    // Concurrent calls share one scan, which can outlast many polls if the provider's log range is small.
    this.#reading ??= this.#read(lookups, agents).finally(() => {
      this.#reading = undefined;
    });
    await this.#reading;
    await Promise.all(
      [...this.#unread].map(async (lead) => {
        try {
          this.#note(lead.node, await lookups.blob(lead.root));
        } catch (error) {
          if (!(error instanceof Refusal)) return;
        }
        this.#unread.delete(lead);
      }),
    );
    return this;
  }

  async #read(lookups: Lookups, agents: string[]): Promise<void> {
    const { ledger, head } = lookups;
    const [through, doubts] = [this.#through, this.#doubts];
    const range = { from: Math.max(ledger.facts.fromBlock, through + 1), to: head };
    const { events, whole } = await readTextEvents(ledger, RECORD.biomeRoot, range);
    this.whole &&= whole;
    const more = this.whole ? [] : await this.#fallback.read(lookups, agents);
    for (const { node, value } of [...events, ...more]) {
      const root = bytes32Field.safeParse(value.trim()).data;
      if (root) this.#unread.add({ node, root });
    }
    // If a reorg moved the cursor back during this scan, leave it there.
    if (this.#doubts === doubts) this.#through = Math.max(through, head);
  }

  #note(node: Hex | undefined, blob: Uint8Array): void {
    const { name, members } = parseDocument(biomeSchema, parseJson(blob));
    if (!mayBeAbout({ node }, name)) return;
    const known = remember(this.#members, name, () => new Set<string>());
    for (const { ens } of members) known.add(ens);
  }
}
