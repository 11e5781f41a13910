import { type Address, type Hex, keccak256, parseEventLogs, stringToHex, toEventSelector } from "viem";
import { namehash } from "@/lib/protocol/namehash";
import { parseInboxRecord, RECORD_KEY } from "@/lib/protocol/records";
import { linkedResolverEvents, resolverEvents } from "../abis";
import { isLocalNetwork } from "../config";
import { isQueryTooLarge, isRefusedByProvider, isUnreachable } from "../errors";
import { type ChainClient, FINALITY_DEPTH, readHeadNumber } from "../network";
import type { BlockRange } from "../provider/block-ranges";
import type { LogFilter } from "../provider/retention-probe";
import { type MinedLog, readLogs, scanLogs, sortLogs } from "../rpc/logs";

const textEvents = [resolverEvents[1], linkedResolverEvents[1]] as const;

/** The directory is optional, so its scan stops here rather than use up a provider's quota. */
const MAX_QUERIES = 500;
const REFUSAL_COOLDOWN_MS = 600_000;

const isInCooldown = ({ directory }: ChainClient): boolean =>
  Date.now() - directory.refusedAt < REFUSAL_COOLDOWN_MS;

/** Logs are in chain order. `whole` is false if the provider refused, or the scan hit `MAX_QUERIES`. */
export async function readLogsFromAnyContract(
  chain: ChainClient,
  topics: LogFilter["topics"],
  range: BlockRange,
): Promise<{ logs: MinedLog[]; whole: boolean }> {
  const { directory, config } = chain;
  if (isInCooldown(chain)) return { logs: [], whole: false };
  const pages: MinedLog[][] = [];
  const shouldStop = () => !isLocalNetwork(config) && pages.length >= MAX_QUERIES;
  const onWindow = (logs: MinedLog[]) => void pages.push(logs);
  const directoryClient = { ...chain, logWindow: directory.logWindow };
  let isRefused = false;
  try {
    await scanLogs(directoryClient, [{ topics }], [range], { onWindow, shouldStop });
  } catch (error) {
    if (!(isQueryTooLarge(error) || isRefusedByProvider(error)) || isUnreachable(error)) throw error;
    directory.refusedAt = Date.now();
    isRefused = true;
  }
  return { logs: sortLogs(pages.flat()), whole: !shouldStop() && !isRefused };
}

/** A change of a text record. `node` is missing for ENSv2, whose event does not identify the name. */
export type TextRecordEvent = { node: Hex | undefined; value: string };

const TEXT_SELECTORS = textEvents.map((event) => toEventSelector(event));
const textTopics = (key: string): LogFilter["topics"] => [TEXT_SELECTORS, null, keccak256(stringToHex(key))];

const parseTextEvents = (logs: MinedLog[]): TextRecordEvent[] =>
  parseEventLogs({ abi: textEvents, logs }).map(({ args }) => ({
    node: "node" in args ? args.node : undefined,
    value: args.value,
  }));

/** Checks a name taken from an event's value against its node. An ENSv2 event matches any name. */
export const eventMatchesName = ({ node }: Pick<TextRecordEvent, "node">, name: string): boolean =>
  !node || namehash(name) === node;

/** Every change of the text record `key`. Any contract can forge such events, so verify the results. */
export async function readTextEvents(
  chain: ChainClient,
  key: string,
  range: BlockRange,
): Promise<{ events: TextRecordEvent[]; whole: boolean }> {
  const { logs, whole } = await readLogsFromAnyContract(chain, textTopics(key), range);
  return { events: parseTextEvents(logs), whole };
}

/** Like `readTextEvents`, but filtered by resolver address, which every provider allows. */
export const readResolverTextEvents = async (
  chain: ChainClient,
  resolvers: Address[],
  key: string,
  range: BlockRange,
): Promise<TextRecordEvent[]> =>
  parseTextEvents(await readLogs(chain, { address: resolvers, topics: textTopics(key) }, range));

/** Lists names with an inbox record. ENS events have only name hashes, but that record contains the name. */
export async function readAgentNames(chain: ChainClient): Promise<string[]> {
  const { directory, config, retention } = chain;
  const head = await readHeadNumber(chain);
  const { recoveries } = retention;
  const through = directory.agentsCursor?.recoveries === recoveries ? directory.agentsCursor.through : 0;
  const from = Math.max(config.fromBlock, Math.min(through, head) - FINALITY_DEPTH);
  const { events } = await readTextEvents(chain, RECORD_KEY.inbox, { from, to: head });
  for (const event of events) {
    const name = parseInboxRecord(event.value)?.name;
    if (name && eventMatchesName(event, name)) directory.agents.add(name);
  }
  if (!isInCooldown(chain)) directory.agentsCursor = { through: head, recoveries };
  return [...directory.agents];
}
