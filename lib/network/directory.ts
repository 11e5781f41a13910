import { type Address, type Hex, keccak256, parseEventLogs, stringToHex, toEventSelector } from "viem";
import { namehash } from "viem/ens";
import { parseInboxRecord, RECORD } from "@/lib/protocol/records";
import { linkedResolverEvents, resolverEvents } from "./abis";
import { isLocalNetwork } from "./descriptor";
import { isRefusedByProvider, isUnreachable, mayBeTooLarge } from "./errors";
import { comparePositions, type LogFilter, type MinedLog, positionOf, readLogs, scanLogs } from "./logs";
import { FINAL_DEPTH, type Ledger, readHead } from "./network";
import type { BlockRange } from "./ranges";

const textEvents = [resolverEvents[1], linkedResolverEvents[1]] as const;

/** The directory is optional, so its scan stops here rather than use up a provider's quota. */
const MOST_QUERIES = 500;
const ASK_AGAIN_MS = 600_000;

const isRefused = ({ directory }: Ledger): boolean => Date.now() - directory.refusedAt < ASK_AGAIN_MS;

/** Logs are in chain order. `whole` is false if the provider refused, or the scan hit `MAX_QUERIES`. */
export async function searchAllContracts(
  ledger: Ledger,
  topics: LogFilter["topics"],
  range: BlockRange,
): Promise<{ logs: MinedLog[]; whole: boolean }> {
  const { directory, facts } = ledger;
  if (isRefused(ledger)) return { logs: [], whole: false };
  const pages: MinedLog[][] = [];
  const enough = () => !isLocalNetwork(facts) && pages.length >= MOST_QUERIES;
  const onWindow = (logs: MinedLog[]) => void pages.push(logs);
  const whole = await scanLogs({ ...ledger, logSpan: directory.span }, [{ topics }], [range], {
    onWindow,
    enough,
  }).then(
    () => !enough(),
    (error: unknown) => {
      if (!(mayBeTooLarge(error) || isRefusedByProvider(error)) || isUnreachable(error)) throw error;
      directory.refusedAt = Date.now();
      return false;
    },
  );
  return { logs: pages.flat().sort((a, b) => comparePositions(positionOf(a), positionOf(b))), whole };
}

/** A change of a text record. `node` is missing for ENSv2, whose event does not identify the name. */
export type TextEvent = { node: Hex | undefined; value: string };

const textTopics = (key: string): LogFilter["topics"] => [
  textEvents.map((event) => toEventSelector(event)),
  null,
  keccak256(stringToHex(key)),
];

const textEventsIn = (logs: MinedLog[]): TextEvent[] =>
  parseEventLogs({ abi: textEvents, logs }).map(({ args }) => ({
    node: "node" in args ? args.node : undefined,
    value: args.value,
  }));

/** Checks a name taken from an event's value against its node. An ENSv2 event matches any name. */
export const mayBeAbout = ({ node }: Pick<TextEvent, "node">, name: string): boolean =>
  !node || namehash(name) === node;

/** Every change of the text record `key`. Any contract can forge such events, so verify the results. */
export async function readTextEvents(
  ledger: Ledger,
  key: string,
  range: BlockRange,
): Promise<{ events: TextEvent[]; whole: boolean }> {
  const { logs, whole } = await searchAllContracts(ledger, textTopics(key), range);
  return { events: textEventsIn(logs), whole };
}

/** Like `readTextEvents`, but filtered by resolver address, which every provider allows. */
export const readTextEventsOf = async (
  ledger: Ledger,
  resolvers: Address[],
  key: string,
  range: BlockRange,
): Promise<TextEvent[]> =>
  textEventsIn(await readLogs(ledger, { address: resolvers, topics: textTopics(key) }, range));

/** Lists names with an inbox record. ENS events have only name hashes, but that record contains the name. */
export async function readAgentNames(ledger: Ledger): Promise<string[]> {
  const { directory, facts, retention } = ledger;
  const head = await readHead(ledger);
  const { recoveries } = retention;
  const through = directory.agentsRead?.recoveries === recoveries ? directory.agentsRead.through : 0;
  const from = Math.max(facts.fromBlock, Math.min(through, head) - FINAL_DEPTH);
  const { events } = await readTextEvents(ledger, RECORD.inbox, { from, to: head });
  for (const event of events) {
    const name = parseInboxRecord(event.value)?.name;
    if (name && mayBeAbout(event, name)) directory.agents.add(name);
  }
  if (!isRefused(ledger)) directory.agentsRead = { through: head, recoveries };
  return [...directory.agents];
}
