import { type Address, type Hex, pad, parseAbi, parseEventLogs, toEventSelector, zeroAddress } from "viem";
import { labelhash } from "viem/ens";
import { namehash } from "@/lib/protocol/namehash";
import { splitName } from "@/lib/protocol/names";
import type { ChainClient } from "../../network";
import type { BlockRange } from "../../provider/block-ranges";
import { type ChainPosition, comparePositions, positionOf, readLogs } from "../../rpc/logs";
import { readRecordLinks } from "../history/linked-records";
import { readRecordEvents } from "../history/name-events";
import { type NameRegistration, sameAddress } from "../names";

const registryEvents = parseAbi([
  "event Transfer(bytes32 indexed node, address owner)",
  "event NewOwner(bytes32 indexed node, bytes32 indexed label, address owner)",
]);
const [nameWrapped, ...tokenEvents] = parseAbi([
  "event NameWrapped(bytes32 indexed node, bytes name, address owner, uint32 fuses, uint64 expiry)",
  "event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value)",
  "event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] values)",
]);

/** A change of a name's owner. Only the NameWrapper's events include `from`. */
export type NameTransfer = ChainPosition & { name: string; to: Address; from?: Address };

/** Reads the names' transfers in `range`, in chain order. A wrapped name is owned by its token's owner. */
export async function readTransfers(
  chain: ChainClient,
  registrations: Map<string, NameRegistration>,
  range: BlockRange,
): Promise<NameTransfer[]> {
  const { nameWrapper } = chain.config.contracts;
  const v1Names = [...registrations].flatMap(([name, { kind }]) => (kind === "v2" ? [] : name));
  const inRegistry = await readRegistryTransfers(chain, v1Names, range);
  const isWrapping = ({ to }: NameTransfer) => sameAddress(to, nameWrapper);
  const everWrapped = new Set(inRegistry.filter(isWrapping).map(({ name }) => name));
  const wrapped = new Map(
    [...registrations].filter(([name, { kind }]) => kind === "wrapped" || everWrapped.has(name)),
  );
  const inWrapper = nameWrapper ? await readTokenTransfers(chain, nameWrapper, wrapped, range) : [];
  const inV2 = await readV2Transfers(chain, registrations, range);
  return [...inRegistry.filter((each) => !isWrapping(each)), ...inWrapper, ...inV2].sort(comparePositions);
}

/** In ENSv2 a resolver identifies its account, so its first event about a name counts as a transfer. */
async function readV2Transfers(
  chain: ChainClient,
  registrations: Map<string, NameRegistration>,
  range: BlockRange,
): Promise<NameTransfer[]> {
  const names = [...registrations].flatMap(([name, { kind, resolver }]) =>
    kind === "v2" ? { name, node: namehash(name), resolver } : [],
  );
  const filter = { resolvers: names.map(({ resolver }) => resolver), nodes: names.map(({ node }) => node) };
  const found = await Promise.all([
    readRecordLinks(chain, filter, range),
    readRecordEvents(chain, filter, range),
  ]);
  const events = found.flat().sort(comparePositions);
  return names.flatMap(({ name, node, resolver }) => {
    const first = events.find((event) => event.node === node && sameAddress(event.resolver, resolver));
    return first ? { block: first.block, index: first.index, name, to: resolver } : [];
  });
}

async function readRegistryTransfers(
  chain: ChainClient,
  names: string[],
  range: BlockRange,
): Promise<NameTransfer[]> {
  const address = chain.config.contracts.ensRegistry;
  const parentOf = (name: string) => namehash(splitName(name).parent);
  const labelOf = (name: string) => labelhash(splitName(name).label);
  const byNode = new Map(names.map((name) => [namehash(name), name]));
  const byLabel = new Map(names.map((name) => [`${parentOf(name)} ${labelOf(name)}`, name]));
  const filters = [
    [toEventSelector(registryEvents[0]), [...byNode.keys()]],
    [toEventSelector(registryEvents[1]), [...new Set(names.map(parentOf))], [...new Set(names.map(labelOf))]],
  ];
  const logs = await Promise.all(filters.map((topics) => readLogs(chain, { address, topics }, range)));
  return parseEventLogs({ abi: registryEvents, logs: logs.flat() }).flatMap((log) => {
    const name =
      log.eventName === "Transfer"
        ? byNode.get(log.args.node)
        : byLabel.get(`${log.args.node} ${log.args.label}`);
    return name ? { ...positionOf(log), name, to: log.args.owner } : [];
  });
}

/** ERC-1155 events do not index the token id, so this follows transfers to and from each known owner. */
async function readTokenTransfers(
  chain: ChainClient,
  address: Address,
  registrations: Map<string, NameRegistration>,
  range: BlockRange,
): Promise<NameTransfer[]> {
  const nodes = [...registrations.keys()].map((name) => namehash(name));
  const byId = new Map([...registrations.keys()].map((name) => [BigInt(namehash(name)), name]));
  const wrappings = await readLogs(chain, { address, topics: [toEventSelector(nameWrapped), nodes] }, range);
  const owners = new Set([
    ...parseEventLogs({ abi: [nameWrapped], logs: wrappings }).map(({ args }) => args.owner),
    ...[...registrations.values()].flatMap(({ owner }) => owner ?? []),
  ]);
  const selectors = tokenEvents.map((event) => toEventSelector(event));
  const found = new Map<string, NameTransfer>();
  for (let searched = 0; searched < owners.size; ) {
    const next = [...owners].slice(searched).map((account) => pad(account).toLowerCase() as Hex);
    searched = owners.size;
    const logs = await Promise.all([
      readLogs(chain, { address, topics: [selectors, null, next] }, range),
      readLogs(chain, { address, topics: [selectors, null, null, next] }, range),
    ]);
    for (const log of parseEventLogs({ abi: tokenEvents, logs: logs.flat() })) {
      const { to } = log.args;
      const from = log.args.from === zeroAddress ? undefined : log.args.from;
      const ids = log.eventName === "TransferSingle" ? [log.args.id] : log.args.ids;
      for (const name of ids.flatMap((id) => byId.get(id) ?? [])) {
        if (from) owners.add(from);
        // A burn is followed by the registry's own event, which names the next owner.
        if (to === zeroAddress) continue;
        owners.add(to);
        found.set(`${name} ${log.blockNumber} ${log.logIndex}`, { ...positionOf(log), name, to, from });
      }
    }
  }
  return [...found.values()];
}
