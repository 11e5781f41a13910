import type { Agent } from "@/lib/client/agent";
import { type BiomeVersion, readBiomeHistory, validBiomeVersions } from "@/lib/client/biomes/history";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import type { PinnedReader } from "@/lib/client/chain/pinned-reader";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import type { InboxMessage } from "@/lib/client/sync/items";
import { endOfBlock } from "@/lib/network/ens/history/record-history";
import {
  LATEST_POSITION,
  type NameOwnership,
  type OwnerPair,
  ownerPairAt,
  ownershipPeriodAt,
  UNKNOWN_OWNER,
} from "@/lib/network/ens/ownership/periods";
import { readOwnershipPair, readOwnerships } from "@/lib/network/ens/ownership/read-ownership";
import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import { hasMember } from "@/lib/protocol/biome";
import { ORIGINAL_OWNERS } from "../state/collections";

/** Who owned the names involved in a message when it was sent. */
export type OwnershipScope = {
  /** The agent's relationship with the contact or the biome. */
  relationship: OwnerPair;
  /** False once one of the names has changed hands since the message. */
  current: boolean;
  /** Set if the posting member's name has changed hands. `readmitted`: the biome has since re-added it. */
  author?: { relationship: OwnerPair; readmitted: boolean };
  /** Only messages with equal keys share a history and a context. It is "" until a name changes hands. */
  key: string;
};

type ReadScopesOptions = { reader: PinnedReader; journal: SqliteStore; onError(error: unknown): void };

/** Returns a lookup of each message's scope. That gives `undefined` if an owner cannot be read now. */
export async function readOwnershipScopes(
  { reader: chain, journal, onError }: ReadScopesOptions,
  messages: InboxMessage[],
): Promise<(message: InboxMessage) => OwnershipScope | undefined> {
  const names = messages.flatMap(({ reader, peer, envelope }) => [reader, peer, envelope.from]);
  const biomes = [...new Set(messages.flatMap(({ biome }) => biome ?? []))];
  const [owners, histories] = await Promise.all([
    readOwnerships(chain, names, onError),
    Promise.all(biomes.map((biome) => readBiomeHistory(chain, biome).catch(onError))),
  ]);
  const versions = new Map(
    histories.flatMap((each) => (each ? [[each.name, validBiomeVersions(each)] as const] : [])),
  );

  return (message) => {
    const { reader, peer, biome, envelope, pointer, peerKey } = message;
    const [own, other, author] = [reader, peer, envelope.from].map((name) => owners.get(name));
    if (!own || !other || !author) return undefined;
    const relationship = pinOriginalOwners(journal, peer, own, other, pointer);
    const scope = {
      relationship,
      current: relationship.id === ownerPairAt(own, other, LATEST_POSITION).id,
      key: relationship.original ? "" : relationship.id,
    };
    // The sending key's owner is unknown, so its messages share no history with the current owner's.
    if (!biome && other.partial && !other.publicKeys.includes(peerKey ?? ""))
      return { relationship, current: false, key: UNKNOWN_OWNER };
    if (!biome || isOwnMessage(message)) return scope;

    const biomeParty = ownershipPeriodAt(other, pointer).party;
    const documents = versions
      .get(biome)
      ?.filter(({ position }) => comparePositions(position, pointer) < 0)
      .filter(({ position }) => ownershipPeriodAt(other, endOfBlock(position.block)).party === biomeParty);
    if (!documents) return undefined;
    const { party } = ownershipPeriodAt(author, pointer);
    const admitted = admissionsOf(envelope.from, documents).map((at) => ownershipPeriodAt(author, at).party);
    const authorRelationship = pinOriginalOwners(journal, envelope.from, own, author, pointer);
    const current = scope.current && party === ownershipPeriodAt(author, LATEST_POSITION).party;
    // If the ownership history is partial, assume that the biome admitted the first owner this runner saw.
    const changed = admitted[0] !== party || (author.partial && !authorRelationship.original);
    if (!changed) return { ...scope, current };
    const readmitted = !author.partial && admitted.at(-1) === party;
    return {
      relationship,
      current,
      author: { relationship: authorRelationship, readmitted },
      key: `${scope.key} ${party}`,
    };
  };
}

/** The ownership histories of the agent's name and of `name`, as of now. */
export const readAgentOwnershipPair = async (agent: Agent, name: string) =>
  readOwnershipPair(await getPinnedReader(agent.network), agent.identity.name, name);

/** The chain positions at which a biome added the name as a member. */
function admissionsOf(name: string, documents: BiomeVersion[]): ChainPosition[] {
  const listed = documents.map(({ document }) => hasMember(document, name));
  return documents.flatMap(({ position }, index) =>
    listed[index] && !listed[index - 1] ? endOfBlock(position.block) : [],
  );
}

/** With a partial ownership history every owner looks like the original, so the first one seen is pinned. */
export function pinOriginalOwners(
  journal: SqliteStore,
  name: string,
  own: NameOwnership,
  peer: NameOwnership,
  position: ChainPosition,
): OwnerPair {
  const relationship = ownerPairAt(own, peer, position);
  if (!relationship.original || !(own.partial || peer.partial)) return relationship;
  const first = journal.get<string>(ORIGINAL_OWNERS, name);
  if (first === undefined) journal.put(ORIGINAL_OWNERS, name, relationship.id);
  return { ...relationship, original: (first ?? relationship.id) === relationship.id };
}
