import { type ChainPosition, comparePositions } from "../../rpc/logs";
import { endOfBlock, type RecordChange } from "../history/record-history";

/** A period during which one party controls a name. */
export type OwnershipPeriod = {
  from: ChainPosition;
  /** An address in lower case, or `UNKNOWN_OWNER`. */
  owner: string;
  /**
   * Who can act as the name: normally its owner. After a transfer the name points to the previous owner's
   * keys until they are replaced, so the party is `owner/previousOwner`, which matches neither of them.
   */
  party: string;
};

export type NameOwnership = {
  /** Oldest first. The first period starts at block 0. */
  periods: [OwnershipPeriod, ...OwnershipPeriod[]];
  /** When the name first became an agent or a biome, if it ever has. */
  published?: ChainPosition;
  /** The name's current address record. */
  address?: string;
  /** Every encryption key that the name is known to have published. */
  publicKeys: string[];
  /** True if earlier owners may be missing: it is an ENSv2 name, or the provider has pruned old logs. */
  partial: boolean;
};

export const UNKNOWN_OWNER = "unknown";

const CHAIN_START: ChainPosition = { block: 0, index: -1 };
export const LATEST_POSITION: ChainPosition = endOfBlock(Number.MAX_SAFE_INTEGER);

export type OwnerTransfer = ChainPosition & { owner: string };

/** `keys` are the changes of the record that says who acts as the name: `addr`, or `biome.root`. */
export function buildOwnershipPeriods(
  firstOwner: string,
  transfers: OwnerTransfer[],
  keys: RecordChange[],
): NameOwnership["periods"] {
  const ownerAt = (position: ChainPosition) =>
    transfers.findLast((transfer) => comparePositions(transfer, position) <= 0)?.owner ?? firstOwner;
  function setterOf(key: RecordChange): string {
    // A registrar registers a name, sets its first records and transfers it, all in one transaction.
    const [first] = transfers;
    const atRegistration = key === keys[0] && first?.block === key.block && first.index < key.index;
    return ownerAt(atRegistration ? endOfBlock(key.block) : key);
  }
  const periods: NameOwnership["periods"] = [{ from: CHAIN_START, owner: firstOwner, party: firstOwner }];
  for (const { block, index } of [...transfers, ...keys].sort(comparePositions)) {
    const from = { block, index };
    const owner = ownerAt(from);
    const key = keys.findLast((change) => comparePositions(change, from) <= 0);
    const setBy = key?.value && key.value.toLowerCase() !== owner ? setterOf(key) : owner;
    const party = setBy === owner ? owner : `${owner}/${setBy}`;
    if (party !== periods.at(-1)?.party) periods.push({ from, owner, party });
  }
  return periods;
}

export const ownershipPeriodAt = ({ periods }: NameOwnership, position: ChainPosition): OwnershipPeriod =>
  periods.findLast(({ from }) => comparePositions(from, position) < 0) ?? periods[0];

/** Who controlled the two names of a conversation. Acceptance, history and contexts are scoped to it. */
export type OwnerPair = {
  /** Stored with each acceptance, so its format must not change. */
  id: string;
  /** The owner of the other name. */
  owner: string;
  /** True if neither name has changed hands since both were first published. */
  original: boolean;
};

export function ownerPairAt(own: NameOwnership, contact: NameOwnership, position: ChainPosition): OwnerPair {
  const idAt = (at: ChainPosition) =>
    `${ownershipPeriodAt(own, at).owner} ${ownershipPeriodAt(contact, at).party}`;
  const id = idAt(position);
  const [a = LATEST_POSITION, b = LATEST_POSITION] = [own.published, contact.published];
  const bothPublishedAt = comparePositions(a, b) > 0 ? a : b;
  return { id, owner: ownershipPeriodAt(contact, position).owner, original: id === idAt(bothPublishedAt) };
}

/** An acceptance stored without a relationship id covers only the original relationship. */
export const acceptanceCovers = (accepted: string | undefined, { id, original }: OwnerPair): boolean =>
  accepted ? accepted === id : original;
