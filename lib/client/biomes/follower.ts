import { hasMember } from "@/lib/protocol/biome";
import type { Identity } from "../agent";
import type { Lookups } from "../lookups";
import { remember } from "../remember";
import type { Reading } from "../sync/items";
import { BiomeDirectory } from "./directory";
import { type BiomeHistory, readBiomeHistory, readBiomeRecords, validVersions } from "./history";
import { keysHeld } from "./keys";
import { biomeReading } from "./reading";

/** `records` spells out the changes of the records that `history` was read from. */
type Followed = {
  history: BiomeHistory;
  head: number;
  records: string;
  readings: WeakMap<Identity, Reading[]>;
};

const outline = ({ versions }: BiomeHistory): string =>
  versions.map(({ root, state }) => root + state).join();

/** Keeps the histories of the biomes that an inbox reads up to date. */
export class BiomeFollower {
  /** Biomes to follow whether or not the directory lists them. */
  readonly named = new Set<string>();
  readonly directory = new BiomeDirectory();
  readonly #followed = new Map<string, Followed>();

  /** Each biome that the agent is or was a member of. */
  readings(identity: Identity): Reading[] {
    return [...this.#followed.values()].flatMap(({ history, readings }) =>
      remember(readings, identity, () =>
        validVersions(history).some(({ document }) => hasMember(document, identity.name))
          ? [biomeReading(history, identity)]
          : [],
      ),
    );
  }

  /** The biomes that any of the agents is or was a member of. */
  namesFor(identities: Identity[]): string[] {
    return [...this.#followed].flatMap(([name, { history }]) =>
      validVersions(history).some(({ document }) =>
        identities.some((identity) => hasMember(document, identity.name)),
      )
        ? name
        : [],
    );
  }

  /** Every key that the agent was ever given in a biome. */
  keys(name: string, identity: Identity): Uint8Array[] {
    const followed = this.#followed.get(name);
    return followed ? keysHeld(followed.history, identity) : [];
  }

  /** With `agents`, it also looks for new biomes that list them. One that is slow delays no other. */
  async refresh(lookups: Lookups, agents?: string[]): Promise<void> {
    const follow = () => {
      const names = new Set([...this.named, ...this.directory.listing(agents ?? [])]);
      return Promise.all([...names].map((name) => this.#follow(lookups, name)));
    };
    await Promise.all([follow(), agents && this.directory.refresh(lookups, agents).then(follow)]);
  }

  /** Has every biome read again, since the blocks after `block` may have changed. */
  doubt(block: number): void {
    this.directory.doubt(block);
    for (const followed of this.#followed.values()) Object.assign(followed, { head: -1, records: "" });
  }

  async #follow(lookups: Lookups, name: string): Promise<void> {
    const known = this.#followed.get(name);
    const whole = known?.history.versions.every(({ state }) => state !== "pending");
    if (known && whole && known.head >= lookups.head) return;
    const records = JSON.stringify(await readBiomeRecords(lookups, name));
    const history =
      whole && known?.records === records ? known.history : await readBiomeHistory(lookups, name);
    const before = this.#followed.get(name);
    if (before && before.head > lookups.head) return;
    // New readings decrypt everything again, so they are made only when there may be a new key.
    const readings = before && outline(before.history) === outline(history) ? before.readings : new WeakMap();
    this.#followed.set(name, { history, head: lookups.head, records, readings });
  }
}
