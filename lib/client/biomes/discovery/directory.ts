import type { Hex } from "viem";
import { eventMatchesName, readTextEvents } from "@/lib/network/ens/directory";
import { singleFlight } from "@/lib/network/single-flight";
import { biomeSchema } from "@/lib/protocol/biome";
import { parseDocument, parseDocumentJson } from "@/lib/protocol/document";
import { bytes32Field } from "@/lib/protocol/fields";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import type { PinnedReader } from "../../chain/pinned-reader";
import { getOrCreate } from "../../store/get-or-create";
import { BiomeResolverSearch } from "./resolver-search";

/**
 * An index of the network's biomes and everyone ever listed in them, built from resolver events. It lets a
 * member discover a biome without an invitation. Nothing here is verified: `readBiomeHistory` does that.
 */
export class BiomeDirectory {
  readonly #members = new Map<string, Set<string>>();
  readonly #unread = new Set<{ node: Hex | undefined; root: Root }>();
  #scannedToBlock = -1;
  #invalidations = 0;
  #fallback = new BiomeResolverSearch();
  /** Concurrent calls share one scan, which can outlast many polls if the provider's log range is small. */
  readonly #sharedScan = singleFlight(this.#scan.bind(this));

  /** False once the provider has rejected or truncated a search. `BiomeResolverSearch` then finds most. */
  complete = true;

  get names(): string[] {
    return [...this.#members.keys()];
  }

  /** The biomes that list any of `agents`, or once did. */
  biomesOf(agents: string[]): string[] {
    return this.names.filter((name) => agents.some((agent) => this.#members.get(name)?.has(agent)));
  }

  /** Makes the next refresh rescan the blocks after `block`, as after a reorg. */
  invalidateAfter(block: number): void {
    this.#scannedToBlock = Math.min(this.#scannedToBlock, block);
    this.#invalidations++;
    this.#fallback = new BiomeResolverSearch();
  }

  /** If the search is incomplete, the fallback search starts from the resolvers of `agents`. */
  async refresh(reader: PinnedReader, agents: string[]): Promise<this> {
    await this.#sharedScan(reader, agents);
    await Promise.all(
      [...this.#unread].map(async (candidate) => {
        try {
          this.#indexDocument(candidate.node, await reader.blob(candidate.root));
        } catch (error) {
          if (!(error instanceof InvalidDocumentError)) return;
        }
        this.#unread.delete(candidate);
      }),
    );
    return this;
  }

  async #scan(reader: PinnedReader, agents: string[]): Promise<void> {
    const { chain, head } = reader;
    const [scannedTo, invalidations] = [this.#scannedToBlock, this.#invalidations];
    const range = { from: Math.max(chain.config.fromBlock, scannedTo + 1), to: head };
    const { events, whole } = await readTextEvents(chain, RECORD_KEY.biomeRoot, range);
    this.complete &&= whole;
    const more = this.complete ? [] : await this.#fallback.read(reader, agents);
    for (const { node, value } of [...events, ...more]) {
      const root = bytes32Field.safeParse(value.trim()).data;
      if (root) this.#unread.add({ node, root });
    }
    // If a reorg moved the cursor back during this scan, leave it there.
    if (this.#invalidations === invalidations) this.#scannedToBlock = Math.max(scannedTo, head);
  }

  #indexDocument(node: Hex | undefined, blob: Uint8Array): void {
    const { name, members } = parseDocument(biomeSchema, parseDocumentJson(blob));
    if (!eventMatchesName({ node }, name)) return;
    const known = getOrCreate(this.#members, name, () => new Set<string>());
    for (const { ens } of members) known.add(ens);
  }
}
