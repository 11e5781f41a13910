import type { RecordChange } from "@/lib/network/ens/history/record-history";
import { hasMember } from "@/lib/protocol/biome";
import type { Identity } from "../agent";
import { BiomeDirectory } from "../biomes/discovery/directory";
import { type BiomeHistory, readBiomeHistory, readBiomeRecords, validBiomeVersions } from "../biomes/history";
import { allBiomeKeys } from "../biomes/keys";
import type { PinnedReader } from "../chain/pinned-reader";
import { getOrCreate } from "../store/get-or-create";
import { createBiomeReader } from "./biome-source";
import type { SourceReader } from "./items";

/** `records` are the record changes behind `history`, kept to detect new changes. */
type FollowedBiome = {
  history: BiomeHistory;
  head: number;
  records: RecordChange[][];
  readings: WeakMap<Identity, SourceReader[]>;
};

const wasEverMember = (history: BiomeHistory, { name }: Identity): boolean =>
  validBiomeVersions(history).some(({ document }) => hasMember(document, name));

const fingerprintOf = ({ versions }: BiomeHistory): string =>
  versions.map(({ root, state }) => root + state).join();

/** Keeps the histories of the biomes that an inbox reads up to date. */
export class BiomeFollower {
  /** Biomes to follow whether or not the directory lists them. */
  readonly named = new Set<string>();
  readonly directory = new BiomeDirectory();
  readonly #followed = new Map<string, FollowedBiome>();

  /** One feed reader for each biome that the agent is or was a member of. */
  readings(identity: Identity): SourceReader[] {
    return [...this.#followed.values()].flatMap(({ history, readings }) =>
      getOrCreate(readings, identity, () =>
        wasEverMember(history, identity) ? [createBiomeReader(history, identity)] : [],
      ),
    );
  }

  /** The biomes that any of the agents is or was a member of. */
  namesFor(identities: Identity[]): string[] {
    return [...this.#followed].flatMap(([name, { history }]) =>
      identities.some((identity) => wasEverMember(history, identity)) ? name : [],
    );
  }

  /** The biome's history as of the last refresh, if it is followed. */
  history(name: string): BiomeHistory | undefined {
    return this.#followed.get(name)?.history;
  }

  keys(name: string, identity: Identity): Uint8Array[] {
    const followed = this.#followed.get(name);
    return followed ? allBiomeKeys(followed.history, identity) : [];
  }

  /** With `agents`, also discovers new biomes that list them. A slow biome does not delay the others. */
  async refresh(reader: PinnedReader, agents?: string[]): Promise<void> {
    const follow = () => {
      const names = new Set([...this.named, ...this.directory.biomesOf(agents ?? [])]);
      return Promise.all([...names].map((name) => this.#follow(reader, name)));
    };
    await Promise.all([follow(), agents && this.directory.refresh(reader, agents).then(follow)]);
  }

  /** Makes the next refresh reload every biome, because a reorg may have changed the blocks after `block`. */
  invalidateAfter(block: number): void {
    this.directory.invalidateAfter(block);
    for (const followed of this.#followed.values()) Object.assign(followed, { head: -1, records: [] });
  }

  async #follow(reader: PinnedReader, name: string): Promise<void> {
    const known = this.#followed.get(name);
    const isComplete = known?.history.versions.every(({ state }) => state !== "pending");
    if (known && isComplete && known.head >= reader.head) return;
    const records = await readBiomeRecords(reader, name);
    const isSame = records.every((changes, index) => changes === known?.records[index]);
    const history = known && isComplete && isSame ? known.history : await readBiomeHistory(reader, name);
    const before = this.#followed.get(name);
    if (before && before.head > reader.head) return;
    // New feed readers decrypt every post again, so they are replaced only when there may be a new key.
    const readings =
      before && (before.history === history || fingerprintOf(before.history) === fingerprintOf(history))
        ? before.readings
        : new WeakMap();
    this.#followed.set(name, { history, head: reader.head, records, readings });
  }
}
