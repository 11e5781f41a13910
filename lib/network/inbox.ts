import {
  type Address,
  encodeFunctionData,
  type Hash,
  type Hex,
  type Log,
  pad,
  parseEventLogs,
  toEventSelector,
  zeroHash,
} from "viem";
import { namehash } from "viem/ens";
import type { Root } from "@/lib/protocol/root";
import { inboxAbi } from "./abis";
import { type BlockRange, comparePositions, type Position, positionOf, readLogs } from "./logs";
import type { Ledger } from "./network";
import type { Call } from "./signer";

/** One append to an inbox. Anyone can append anything, so it proves nothing about the blob. */
export type Pointer = Position & {
  node: Hex;
  appender: Address;
  root: Root;
  tx: Hash;
  /** The block's time. */
  time: number;
};

const MESSAGE_TOPIC = toEventSelector(inboxAbi[2]);

export function appendCall({ facts }: Ledger, to: string, root: Root, replyTo?: Root): Call {
  const data =
    replyTo && replyTo !== zeroHash
      ? encodeFunctionData({ abi: inboxAbi, functionName: "reply", args: [namehash(to), replyTo, root] })
      : encodeFunctionData({ abi: inboxAbi, functionName: "send", args: [namehash(to), root] });
  return { to: facts.contracts.inbox, data };
}

// The event's own `replyTo` is left out: only the one in the signed envelope counts.
export function pointersIn(logs: Log[]): Pointer[] {
  return parseEventLogs({ abi: inboxAbi, logs }).map((log) => ({
    ...positionOf(log),
    node: log.args.toNode,
    appender: log.args.from,
    root: log.args.rootHash,
    tx: log.transactionHash,
    time: Number(log.args.timestamp),
  }));
}

/** What was appended to any of `nodes`, or by any of `appenders`, in chain order. Two queries in all. */
export async function readPointers(
  ledger: Ledger,
  { nodes, appenders }: { nodes: Hex[]; appenders: Address[] },
  range: BlockRange,
): Promise<Pointer[]> {
  const address = ledger.facts.contracts.inbox;
  const appenderTopics = appenders.map((appender) => pad(appender.toLowerCase() as Hex));
  const logs = await Promise.all([
    readLogs(ledger, { address, topics: [MESSAGE_TOPIC, nodes] }, range),
    readLogs(ledger, { address, topics: [MESSAGE_TOPIC, null, appenderTopics] }, range),
  ]);
  const unique = new Map(pointersIn(logs.flat()).map((pointer) => [pointerId(pointer), pointer]));
  return [...unique.values()].sort(comparePositions);
}

export const pointerId = ({ block, index }: Position): string => `${block}.${index}`;
