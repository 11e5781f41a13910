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
 * The biomes of a network, found from resolver events, and who was ever listed in each. That is how a
 * member finds a biome without being told. Nothing here is verified: `readBiomeHistory` does that.
 */
export class BiomeDirectory {
  readonly #members = new Map<string, Set<string>>();
  readonly #unread = new Set<{ node: Hex | undefined; root: Root }>();
  #through = -1;
  #doubts = 0;
  #fallback = new ResolverSearch();
  #reading: Promise<void> | undefined;

  /** False once the provider has refused a search, or cut one short. Most biomes are then found another way. */
  whole = true;

  get names(): string[] {
    return [...this.#members.keys()];
  }

  /** The biomes that list any of `agents`, or once did. */
  listing(agents: string[]): string[] {
    return this.names.filter((name) => agents.some((agent) => this.#members.get(name)?.has(agent)));
  }

  /** Has the blocks after `block` read again. */
  doubt(block: number): void {
    this.#through = Math.min(this.#through, block);
    this.#doubts++;
    this.#fallback = new ResolverSearch();
  }

  /** `agents` are those whose biomes matter most, if not all can be found. */
  async refresh(lookups: Lookups, agents: string[]): Promise<this> {
    // On a provider with a small limit, one reading can outlast many polls.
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
    // A reorganisation meanwhile has moved it back, and there it stays.
    if (this.#doubts === doubts) this.#through = Math.max(through, head);
  }

  #note(node: Hex | undefined, blob: Uint8Array): void {
    const { name, members } = parseDocument(biomeSchema, parseJson(blob));
    if (!mayBeAbout({ node }, name)) return;
    const known = remember(this.#members, name, () => new Set<string>());
    for (const { ens } of members) known.add(ens);
  }
}
