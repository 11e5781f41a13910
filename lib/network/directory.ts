import type { Hex } from "viem";
import { keccak256, parseEventLogs, stringToHex, toEventSelector } from "viem";
import { namehash } from "viem/ens";
import { parseInboxRecord, RECORD } from "@/lib/protocol/records";
import { resolverEvents } from "./abis";
import { readLogs } from "./logs";
import { type Ledger, readHead } from "./network";
import type { BlockRange } from "./ranges";

const textChanged = resolverEvents[1];

/** Each time that any name set the text record `key`. Any contract can emit such an event, so these are leads. */
export async function readTextEvents(
  ledger: Ledger,
  key: string,
  range: BlockRange,
): Promise<{ node: Hex; value: string }[]> {
  const topics = [toEventSelector(textChanged), null, keccak256(stringToHex(key))];
  return parseEventLogs({ abi: [textChanged], logs: await readLogs(ledger, { topics }, range) }).map(
    ({ args }) => args,
  );
}

/** Names that have published an inbox. ENS events carry only hashes, but that record spells out its own name. */
export async function readAgentNames(ledger: Ledger): Promise<string[]> {
  const events = await readTextEvents(ledger, RECORD.inbox, {
    from: ledger.facts.fromBlock,
    to: await readHead(ledger),
  });
  const names = events.flatMap(({ node, value }) => {
    const name = parseInboxRecord(value)?.name;
    return name && namehash(name) === node ? [name] : [];
  });
  return [...new Set(names)];
}
