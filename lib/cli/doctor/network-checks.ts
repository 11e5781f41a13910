import { formatEther, parseEther } from "viem";
import { getCode } from "viem/actions";
import type { Agent } from "@/lib/client/agent";
import { readAgentHealth } from "@/lib/client/agents/health";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { readTextEvents } from "@/lib/network/ens/directory";
import { readPointersByAppender } from "@/lib/network/inbox/pointers";
import { type ChainClient, readHeadNumber } from "@/lib/network/network";
import type { ZeroGStorage } from "@/lib/network/storage/zerog/storage";
import { RECORD_KEY } from "@/lib/protocol/records";
import { getAllowedNames } from "@/lib/server/config/allowed-names";
import type { ServerSettings } from "@/lib/server/config/settings";
import { CheckWarningError, rethrowWithAdvice } from "./report";

/** Enough for a few dozen uploads on the testnet. */
const LOW_FUNDS = parseEther("0.05");
const DIRECTORY_PROBE_BLOCKS = 10_000;
/** With a smaller log range, the first sync of a year's blocks takes thousands of queries. */
const MIN_LOG_SPAN = 1000;

export async function checkContracts({ client, config }: ChainClient): Promise<string> {
  const contracts = Object.entries(config.contracts);
  const codes = await Promise.all(contracts.map(([, address]) => getCode(client, { address })));
  const missing = contracts
    .filter((_, index) => !codes[index])
    .map(([name, address]) => `${name} (${address})`);
  if (missing.length > 0)
    throw new Error(`The chain has no ${missing.join(", ")}. Correct the descriptor, or use another RPC.`);
  return contracts.map(([name]) => name).join(", ");
}

export async function checkLogQueries(chain: ChainClient): Promise<string> {
  const to = await readHeadNumber(chain);
  const { inbox } = chain.config.contracts;
  const ADVICE = "Set HERMES_RPC_URL to another provider.";
  const unreadable = rethrowWithAdvice(`No inbox can be read. ${ADVICE}`);
  const newest = (blocks: number) => ({ from: Math.max(0, to - blocks + 1), to });
  const missing = await chain.retention.check(chain, to).catch(unreadable);
  if (missing) throw missing;
  await readPointersByAppender(chain, { to: "doctor.eth", appender: inbox }, newest(MIN_LOG_SPAN)).catch(
    unreadable,
  );
  if (chain.logWindow.blocks < MIN_LOG_SPAN)
    throw new CheckWarningError(
      `The RPC searches about ${chain.logWindow.blocks} blocks at once, so a first sync is slow. ${ADVICE}`,
    );
  const { whole } = await readTextEvents(chain, RECORD_KEY.inbox, newest(DIRECTORY_PROBE_BLOCKS));
  if (!whole)
    throw new CheckWarningError(
      `The RPC refuses the directory's queries, so names must be typed in. ${ADVICE}`,
    );
  return "Inboxes and the directory can be searched.";
}

export function checkAllowedNames({ config }: ChainClient, settings: ServerSettings): string {
  const entries = getAllowedNames({ config, settings });
  if (entries.length === 0)
    throw new CheckWarningError(
      "No name can send or host. Set HERMES_ALLOWED_NAMES, such as alice.eth,*.alice.eth.",
    );
  return entries.join(", ");
}

export async function checkStorageFunds(zeroG: ZeroGStorage): Promise<string> {
  const payer = await zeroG.readPayer().catch(rethrowWithAdvice("Check ZEROG_RPC_URL."));
  if (!payer) throw new Error("Nothing can be sent. Set ZEROG_PRIVATE_KEY to a funded account on 0G.");
  const summary = `${payer.address} has ${formatEther(payer.balance)} 0G.`;
  if (payer.balance >= LOW_FUNDS) return summary;
  throw new (payer.balance === 0n ? Error : CheckWarningError)(
    `${summary} Send it more, to pay for uploads.`,
  );
}

export async function checkAgentHealth({ network, identity }: Agent): Promise<string> {
  const { name, address } = identity;
  const { records, balance, lowOnGas } = await readAgentHealth(await getPinnedReader(network), identity);
  const wrong = records.filter(({ ok }) => !ok).map(({ key }) => key);
  if (wrong.length > 0)
    throw new Error(`${name} does not publish this key's ${wrong.join(", ")}. Fix them on its Records tab.`);
  const summary = `${name} has ${formatEther(balance)} ETH.`;
  if (lowOnGas) throw new (balance === 0n ? Error : CheckWarningError)(`${summary} Send gas to ${address}.`);
  return summary;
}
