import { type Hex, keccak256, parseEventLogs, stringToHex, toEventSelector } from "viem";
import { namehash } from "viem/ens";
import { parseInboxRecord, RECORD } from "@/lib/protocol/records";
import { resolverEvents } from "./abis";
import { isLocalNetwork } from "./descriptor";
import { isRefusedByProvider, isUnreachable, mayBeTooLarge } from "./errors";
import { comparePositions, type MinedLog, positionOf, scanLogs } from "./logs";
import { FINAL_DEPTH, type Ledger, readHead } from "./network";
import type { BlockRange } from "./ranges";

const textChanged = resolverEvents[1];

/** The directory is a convenience, and is cut short before it uses up a provider's patience. */
const MOST_QUERIES = 500;
const ASK_AGAIN_MS = 600_000;

const isRefused = ({ directory }: Ledger): boolean => Date.now() - directory.refusedAt < ASK_AGAIN_MS;

type TextEvents = { events: { node: Hex; value: string }[]; whole: boolean };

/**
 * Each time that any name set the text record `key`. Any contract can emit such an event, so these are leads.
 * `whole` is false if the provider refused the search, or allows too little of it.
 */
export async function readTextEvents(ledger: Ledger, key: string, range: BlockRange): Promise<TextEvents> {
  const { directory, facts } = ledger;
  if (isRefused(ledger)) return { events: [], whole: false };
  const topics = [toEventSelector(textChanged), null, keccak256(stringToHex(key))];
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
  const logs = pages.flat().sort((a, b) => comparePositions(positionOf(a), positionOf(b)));
  return { events: parseEventLogs({ abi: [textChanged], logs }).map(({ args }) => args), whole };
}

/** Names that have published an inbox. ENS events carry only hashes, but that record spells out its own name. */
export async function readAgentNames(ledger: Ledger): Promise<string[]> {
  const { directory, facts, retention } = ledger;
  const head = await readHead(ledger);
  const { recoveries } = retention;
  const through = directory.agentsRead?.recoveries === recoveries ? directory.agentsRead.through : 0;
  const from = Math.max(facts.fromBlock, Math.min(through, head) - FINAL_DEPTH);
  const { events } = await readTextEvents(ledger, RECORD.inbox, { from, to: head });
  for (const { node, value } of events) {
    const name = parseInboxRecord(value)?.name;
    if (name && namehash(name) === node) directory.agents.add(name);
  }
  if (!isRefused(ledger)) directory.agentsRead = { through: head, recoveries };
  return [...directory.agents];
}
