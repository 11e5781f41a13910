import { type Address, type Hash, type Hex, parseEventLogs, toEventSelector } from "viem";
import { inboxAbi } from "@/lib/network/abis";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import { isRecentRange } from "@/lib/network/provider/log-retention";
import { readLogs } from "@/lib/network/rpc/logs";
import { namehash } from "@/lib/protocol/namehash";
import { parseName } from "@/lib/protocol/names";
import { parseRoot, type Root } from "@/lib/protocol/root";
import type { ViemPublicClient } from "../types";
import { type MaybeConnectedWallet, toChainClient, toSigner } from "./clients";

export type InboxConfig = { contract: Address; publicClient: ViemPublicClient };

type InboxWriterConfig = InboxConfig & { wallet: MaybeConnectedWallet };

/** One event of the inbox contract. Anyone can append any root, so it is not a verified message. */
export type InboxEvent = {
  toNode: Hex;
  /** The account that appended it. */
  from: Address;
  /** The appender's claim, or all zeros. Only the `replyTo` in the signed envelope counts. */
  replyTo: Root;
  rootHash: Root;
  timestamp: bigint;
  blockNumber: bigint;
  transactionHash: Hash;
};

async function toInboxChain({ contract, publicClient }: InboxConfig): Promise<ChainClient> {
  const chain = await toChainClient(publicClient);
  return { ...chain, config: { ...chain.config, contracts: { ...chain.config.contracts, inbox: contract } } };
}

/** Resolves once the transaction is sent, without waiting for it to be mined. */
export const appendToInbox = (config: InboxWriterConfig, to: string, rootHash: Root): Promise<Hash> =>
  append(config, to, rootHash);

export const replyToInbox = async (
  config: InboxWriterConfig,
  to: string,
  replyTo: Root,
  rootHash: Root,
): Promise<Hash> => append(config, to, rootHash, parseRoot("replyTo", replyTo));

async function append(config: InboxWriterConfig, to: string, rootHash: Root, replyTo?: Root): Promise<Hash> {
  const chain = await toInboxChain(config);
  const call = buildAppendCall(chain, parseName(to), parseRoot("rootHash", rootHash), replyTo);
  return toSigner(chain, config.wallet).send(call);
}

export const readInbox = async (config: InboxConfig, name: string, fromBlock = 0n): Promise<InboxEvent[]> =>
  readEvents(config, [namehash(parseName(name))], fromBlock);

export const readReplies = async (config: InboxConfig, parent: Root, fromBlock = 0n): Promise<InboxEvent[]> =>
  readEvents(config, [null, null, parseRoot("The parent", parent)], fromBlock);

async function readEvents(
  config: InboxConfig,
  indexed: (Hex | null)[],
  fromBlock: bigint,
): Promise<InboxEvent[]> {
  const chain = await toInboxChain(config);
  const range = {
    from: Math.max(Number(fromBlock), chain.config.fromBlock),
    to: await readHeadNumber(chain),
  };
  const topics = [toEventSelector(inboxAbi[2]), ...indexed];
  const logs = await readLogs(chain, { address: config.contract, topics }, range);
  if (chain.retention.missing && !isRecentRange(chain, range)) throw chain.retention.missing;
  return parseEventLogs({ abi: inboxAbi, logs }).map(({ args, blockNumber, transactionHash }) => ({
    ...args,
    blockNumber,
    transactionHash,
  }));
}
