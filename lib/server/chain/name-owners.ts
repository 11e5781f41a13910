import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { readOwner } from "@/lib/network/ens/names";
import { ADDR_KEY, readRecord } from "@/lib/network/ens/records";
import type { Network } from "@/lib/network/network";
import { downloadBlob } from "@/lib/network/storage/blobs";
import { parseSignedBiome } from "@/lib/protocol/biome";
import { bytes32Field } from "@/lib/protocol/fields";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import { readTeam } from "@/lib/protocol/team";
import type { Database } from "../db/database";

/** A name's ENS owner, and the account in its `addr` record. For a team, `address` is its lead's. */
export type NameOwner = { owner?: string; address?: string; team?: TeamInfo & { leadOwner?: string } };

type TeamInfo = { lead: string; goal: string };

export type NameOwnerLookup = (name: string, options?: { fresh: boolean }) => Promise<NameOwner>;

/** The cache spares each request a chain read, but delays a rotation or a transfer by up to this long. */
const CACHE_MS = 1000;

const CONCURRENCY = 50;

export function createOwnerLookup(chain: Network): NameOwnerLookup {
  const readOwnerAndAddress = (name: string) =>
    Promise.all([readOwner(chain, name), readRecord(chain, name, ADDR_KEY)]);
  const readTeamOf = createTeamReader(chain);
  // The TTL starts when the look-up does, so a look-up that hangs does not block later ones.
  const cache = new LRUCache<string, Promise<NameOwner>>({
    max: 5000,
    ttl: CACHE_MS,
    async memoMethod(name) {
      const [[owner, address], team] = await Promise.all([readOwnerAndAddress(name), readTeamOf(name)]);
      if (!team) return { owner, address };
      const [leadOwner, leadAddress] = await readOwnerAndAddress(team.lead);
      return { owner, address: leadAddress, team: { ...team, leadOwner } };
    },
  });
  return (name, options) => cache.memo(name, { forceRefresh: options?.fresh });
}

/** Whoever can set `biome.root` controls the name anyway, so the document's signer is not checked here. */
function createTeamReader(network: Network): (name: string) => Promise<TeamInfo | undefined> {
  const documents = new LRUCache<Root, { name?: string; team?: TeamInfo }>({
    max: 1000,
    async fetchMethod(root) {
      try {
        const { document } = await parseSignedBiome(await downloadBlob(network.blobs, root));
        const { lead } = readTeam(document) ?? {};
        return { name: document.name, team: lead ? { lead, goal: document.goal.slice(0, 2000) } : undefined };
      } catch (error) {
        if (error instanceof InvalidDocumentError) return {};
        throw error;
      }
    },
  });
  return async (name) => {
    const root = bytes32Field.safeParse((await readRecord(network, name, RECORD_KEY.biomeRoot))?.trim()).data;
    // A name that is an agent as well as a biome counts as an agent.
    if (!root || (await readRecord(network, name, RECORD_KEY.publicKey))) return undefined;
    const found = await documents.forceFetch(root);
    return found.name === name ? found.team : undefined;
  };
}

/** Looks up each agent that has an endpoint, so that its last known owner is recent in a chain outage. */
export async function refreshNameOwners(db: Database, lookUpOwner: NameOwnerLookup): Promise<void> {
  const rows = await db.selectFrom("endpoints").select("name").distinct().execute();
  // Errors are ignored here. A request that needs the name will report its own.
  await pLimit(CONCURRENCY).map(rows, ({ name }) => lookUpOwner(name).catch(() => {}));
}
