import { keccak256, parseEventLogs, stringToHex, toEventSelector } from "viem";
import { namehash } from "viem/ens";
import { parseInboxRecord, RECORD } from "@/lib/protocol/records";
import { resolverEvents } from "./abis";
import { readLogs } from "./logs";
import { type Ledger, readHead } from "./network";

const textChanged = resolverEvents[1];

/**
 * Names that have published an inbox. ENS events carry only hashes, but that record spells out its own
 * name. Any contract can emit such an event, so these are leads, to be checked against the records.
 */
export async function readAgentNames(ledger: Ledger): Promise<string[]> {
  const logs = await readLogs(
    ledger,
    { topics: [toEventSelector(textChanged), null, keccak256(stringToHex(RECORD.inbox))] },
    { from: ledger.facts.fromBlock, to: await readHead(ledger) },
  );
  const names = parseEventLogs({ abi: [textChanged], logs }).flatMap(({ args }) => {
    const name = parseInboxRecord(args.value)?.name;
    return name && namehash(name) === args.node ? [name] : [];
  });
  return [...new Set(names)];
}
