import { comparePositions, type Position } from "../logs";
import { endOfBlock, type RecordChange } from "../record-history";

/** A stretch of a name's life in which one party stands behind it. */
export type Tenure = {
  from: Position;
  /** An address in lower case, or `UNKNOWN_OWNER`. */
  owner: string;
  /**
   * The owner. After a transfer the name still points to the last owner's keys, and so until those are replaced
   * it is `owner/lastOwner`: a party that is neither of the two.
   */
  party: string;
};

export type Ownership = {
  /** Oldest first. The first one begins with the chain. */
  tenures: [Tenure, ...Tenure[]];
  /** When the name first became an agent or a biome, if it ever has. */
  published?: Position;
  /** The account that it points to now. */
  address?: string;
  /** The encryption keys that it is known to have published. */
  publicKeys: string[];
  /** Earlier owners may be missing: it is an ENSv2 name, or the provider has dropped old logs. */
  partial: boolean;
};

export const UNKNOWN_OWNER = "unknown";

const CHAIN_START: Position = { block: 0, index: -1 };
export const NOW: Position = endOfBlock(Number.MAX_SAFE_INTEGER);

export type OwnerChange = Position & { owner: string };

/** `keys` are the changes of the record that says who speaks for the name: `addr`, or a biome's root. */
export function tenuresOf(
  firstOwner: string,
  transfers: OwnerChange[],
  keys: RecordChange[],
): Ownership["tenures"] {
  const ownerAt = (position: Position) =>
    transfers.findLast((transfer) => comparePositions(transfer, position) <= 0)?.owner ?? firstOwner;
  function setterOf(key: RecordChange): string {
    // A registrar takes a new name, sets its first records and then hands it over, all in one transaction.
    const [first] = transfers;
    const atRegistration = key === keys[0] && first?.block === key.block && first.index < key.index;
    return ownerAt(atRegistration ? endOfBlock(key.block) : key);
  }
  const tenures: Ownership["tenures"] = [{ from: CHAIN_START, owner: firstOwner, party: firstOwner }];
  for (const { block, index } of [...transfers, ...keys].sort(comparePositions)) {
    const from = { block, index };
    const owner = ownerAt(from);
    const key = keys.findLast((change) => comparePositions(change, from) <= 0);
    const setBy = key?.value && key.value.toLowerCase() !== owner ? setterOf(key) : owner;
    const party = setBy === owner ? owner : `${owner}/${setBy}`;
    if (party !== tenures.at(-1)?.party) tenures.push({ from, owner, party });
  }
  return tenures;
}

export const tenureAt = ({ tenures }: Ownership, position: Position): Tenure =>
  tenures.findLast(({ from }) => comparePositions(from, position) < 0) ?? tenures[0];

/** Who stood behind both names of a conversation. Acceptance, history and contexts belong to one of these. */
export type Relationship = {
  /** It is stored with an acceptance, so its form must not change. */
  id: string;
  /** The owner of the other name. */
  owner: string;
  /** Neither name had changed hands since the two could first write to each other. */
  original: boolean;
};

export function relationshipAt(own: Ownership, peer: Ownership, position: Position): Relationship {
  const idAt = (at: Position) => `${tenureAt(own, at).owner} ${tenureAt(peer, at).party}`;
  const id = idAt(position);
  return { id, owner: tenureAt(peer, position).owner, original: id === idAt(firstContact(own, peer)) };
}

function firstContact({ published: a = NOW }: Ownership, { published: b = NOW }: Ownership): Position {
  return comparePositions(a, b) > 0 ? a : b;
}

/** An acceptance that names no relationship is for the original one. */
export const isAcceptanceOf = (accepted: string | undefined, { id, original }: Relationship): boolean =>
  accepted ? accepted === id : original;
