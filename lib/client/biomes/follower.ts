import { hasMember } from "@/lib/protocol/biome";
import type { Identity } from "../agent";
import type { Lookups } from "../lookups";
import { remember } from "../remember";
import type { Reading } from "../sync/items";
import { BiomeDirectory } from "./directory";
import { type BiomeHistory, readBiomeHistory, validVersions } from "./history";
import { biomeReading } from "./reading";

type Followed = { history: BiomeHistory; head: number; readings: WeakMap<Identity, Reading[]> };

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

  /** With `agents`, it also looks for new biomes that list them. One that is slow delays no other. */
  async refresh(lookups: Lookups, agents?: string[]): Promise<void> {
    const follow = () => {
      const names = new Set([...this.named, ...this.directory.listing(agents ?? [])]);
      return Promise.all([...names].map((name) => this.#follow(lookups, name)));
    };
    await Promise.all([follow(), agents && this.directory.refresh(lookups).then(follow)]);
  }

  async #follow(lookups: Lookups, name: string): Promise<void> {
    const known = this.#followed.get(name);
    if (
      known &&
      known.head >= lookups.head &&
      known.history.versions.every(({ state }) => state !== "pending")
    )
      return;
    const history = await readBiomeHistory(lookups, name);
    const before = this.#followed.get(name);
    if (before && before.head > lookups.head) return;
    // New readings decrypt everything again, so they are made only when there may be a new key.
    const readings = before && outline(before.history) === outline(history) ? before.readings : new WeakMap();
    this.#followed.set(name, { history, head: lookups.head, readings });
  }
}
