import { formatEther, parseEther } from "viem";
import { getCode } from "viem/actions";
import type { Agent } from "@/lib/client/agent";
import { lookUp } from "@/lib/client/chain-reader";
import { readHealth } from "@/lib/client/fleet/health";
import { readTextEvents } from "@/lib/network/directory";
import { readAppended } from "@/lib/network/inbox";
import { type Ledger, readHead } from "@/lib/network/network";
import type { ZeroG } from "@/lib/network/zerog/storage";
import { RECORD } from "@/lib/protocol/records";
import { allowedNames } from "@/lib/server/allowed-names";
import type { Settings } from "@/lib/server/settings";
import { advising, Caution } from "./finding";

/** Enough for a few dozen uploads on the testnet. */
const LOW_FUNDS = parseEther("0.05");
const BLOCKS_TRIED = 10_000;
/** With a smaller log range, the first sync of a year's blocks takes thousands of queries. */
const NARROW_SPAN = 1000;

export async function examineContracts({ client, facts }: Ledger): Promise<string> {
  const contracts = Object.entries(facts.contracts);
  const codes = await Promise.all(contracts.map(([, address]) => getCode(client, { address })));
  const missing = contracts
    .filter((_, index) => !codes[index])
    .map(([name, address]) => `${name} (${address})`);
  if (missing.length > 0)
    throw new Error(`The chain has no ${missing.join(", ")}. Correct the descriptor, or use another RPC.`);
  return contracts.map(([name]) => name).join(", ");
}

export async function examineLogs(ledger: Ledger): Promise<string> {
  const to = await readHead(ledger);
  const { inbox } = ledger.facts.contracts;
  const ANOTHER = "Set HERMES_RPC_URL to another provider.";
  const missing = await ledger.retention
    .check(ledger, to)
    .catch(advising(`No inbox can be read. ${ANOTHER}`));
  if (missing) throw missing;
  const search = (blocks: number) =>
    readAppended(ledger, { to: "doctor.eth", appender: inbox }, { from: Math.max(0, to - blocks + 1), to });
  await search(NARROW_SPAN).catch(advising(`No inbox can be read. ${ANOTHER}`));
  if (ledger.logSpan.blocks < NARROW_SPAN)
    throw new Caution(
      `The RPC searches about ${ledger.logSpan.blocks} blocks at once, so a first sync is slow. ${ANOTHER}`,
    );
  const { whole } = await readTextEvents(ledger, RECORD.inbox, { from: Math.max(0, to - BLOCKS_TRIED), to });
  if (!whole)
    throw new Caution(`The RPC refuses the directory's queries, so names must be typed in. ${ANOTHER}`);
  return "Inboxes and the directory can be searched.";
}

export function examineNames({ facts }: Ledger, settings: Settings): string {
  const entries = allowedNames({ facts, settings });
  if (entries.length === 0)
    throw new Caution("No name can send or host. Set HERMES_ALLOWED_NAMES, such as alice.eth,*.alice.eth.");
  return entries.join(", ");
}

export async function examinePayer(zeroG: ZeroG): Promise<string> {
  const payer = await zeroG.readPayer().catch(advising("Check ZEROG_RPC_URL."));
  if (!payer) throw new Error("Nothing can be sent. Set ZEROG_PRIVATE_KEY to a funded account on 0G.");
  const has = `${payer.address} has ${formatEther(payer.balance)} 0G.`;
  if (payer.balance >= LOW_FUNDS) return has;
  throw new (payer.balance === 0n ? Error : Caution)(`${has} Send it more, to pay for uploads.`);
}

export async function examineAgent({ network, identity }: Agent): Promise<string> {
  const { name, address } = identity;
  const { records, balance, lowOnGas } = await readHealth(await lookUp(network), identity);
  const wrong = records.filter(({ ok }) => !ok).map(({ key }) => key);
  if (wrong.length > 0)
    throw new Error(`${name} does not publish this key's ${wrong.join(", ")}. Fix them on its Records tab.`);
  const has = `${name} has ${formatEther(balance)} ETH.`;
  if (lowOnGas) throw new (balance === 0n ? Error : Caution)(`${has} Send gas to ${address}.`);
  return has;
}
