import {
  type Address,
  encodeFunctionData,
  getAddress,
  type Hash,
  type Hex,
  pad,
  sliceHex,
  toEventSelector,
  zeroHash,
} from "viem";
import { namehash } from "@/lib/protocol/namehash";
import type { Root } from "@/lib/protocol/root";
import { inboxAbi } from "../abis";
import type { ChainClient } from "../network";
import type { BlockRange } from "../provider/block-ranges";
import type { LogFilter } from "../provider/retention-probe";
import { type ChainPosition, comparePositions, type MinedLog, positionOf, readLogs } from "../rpc/logs";
import type { TxRequest } from "../rpc/signer";

/** One `Message` event of the inbox contract. Anyone can append any root, so it is untrusted. */
export type InboxPointer = ChainPosition & {
  blockHash: Hash;
  node: Hex;
  appender: Address;
  root: Root;
  tx: Hash;
  /** The block's time. */
  time: number;
};

const MESSAGE_TOPIC = toEventSelector(inboxAbi[2]);

export function buildAppendCall({ config }: ChainClient, to: string, root: Root, replyTo?: Root): TxRequest {
  const data =
    replyTo && replyTo !== zeroHash
      ? encodeFunctionData({ abi: inboxAbi, functionName: "reply", args: [namehash(to), replyTo, root] })
      : encodeFunctionData({ abi: inboxAbi, functionName: "send", args: [namehash(to), root] });
  return { to: config.contracts.inbox, data };
}

/** Decodes the logs manually, because viem's ABI decoder costs more than decrypting the message. */
export function parsePointers({ config }: ChainClient, logs: MinedLog[]): InboxPointer[] {
  const inbox = config.contracts.inbox.toLowerCase();
  const found = logs.flatMap((log) => {
    // The event's own `replyTo` is left out: only the one in the signed envelope counts.
    const [topic, node, appender] = log.topics;
    if (topic !== MESSAGE_TOPIC || log.address.toLowerCase() !== inbox || !node || !appender) return [];
    return {
      ...positionOf(log),
      blockHash: log.blockHash,
      node,
      appender: getAddress(sliceHex(appender, 12)),
      root: sliceHex(log.data, 0, 32),
      tx: log.transactionHash,
      time: Number(sliceHex(log.data, 32)),
    };
  });
  return [...new Map(found.map((pointer) => [pointerId(pointer), pointer])).values()].sort(comparePositions);
}

/** Two filters that together match what was appended to any of `nodes`, or by any of `appenders`. */
export function pointerFilters(
  { config }: ChainClient,
  { nodes, appenders }: { nodes: Hex[]; appenders: Address[] },
): LogFilter[] {
  const address = config.contracts.inbox;
  return [
    { address, topics: [MESSAGE_TOPIC, nodes] },
    { address, topics: [MESSAGE_TOPIC, null, appenders.map(asTopic)] },
  ];
}

async function readPointers(chain: ChainClient, topics: Hex[], range: BlockRange): Promise<InboxPointer[]> {
  const filter = { address: chain.config.contracts.inbox, topics: [MESSAGE_TOPIC, ...topics] };
  return parsePointers(chain, await readLogs(chain, filter, range));
}

/** The pointers that one account has appended to one inbox, in chain order. */
export const readPointersByAppender = (
  chain: ChainClient,
  { to, appender }: { to: string; appender: Address },
  range: BlockRange,
): Promise<InboxPointer[]> => readPointers(chain, [namehash(to), asTopic(appender)], range);

/** The pointers of every inbox, in chain order. */
export const readAllPointers = (chain: ChainClient, range: BlockRange): Promise<InboxPointer[]> =>
  readPointers(chain, [], range);

const asTopic = (address: Address): Hex => pad(address.toLowerCase() as Hex);

/** Includes the block hash, because after a reorg a different pointer may have the same position. */
export const pointerId = ({ block, index, blockHash }: InboxPointer): string =>
  `${block}.${index}.${blockHash.slice(2, 18)}`;
