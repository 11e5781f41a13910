import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  type Address,
  formatLog,
  keccak256,
  numberToHex,
  parseEther,
  type RpcTransactionReceipt,
  zeroHash,
} from "viem";
import { callEndpoint } from "@/lib/network/rpc/json-rpc";
import type { MinedLog } from "@/lib/network/rpc/logs";
import { type Anvil, startAnvil } from "./anvil";
import type { AnvilSnapshot, ChainJournal, ChainJournalEntry } from "./chain-journal";

const HISTORY_CONTRACT = "0x0000F90827F1C53a10cb7A02335B175320002935";
const HISTORY_SLOTS = 8191;

export type LocalChainData = {
  folder: string;
  journal: ChainJournal;
  /** The chain before its first block: one funded account, and nothing else. */
  genesis: { time: number; operator: Address };
};

/** Starts an anvil from the latest snapshot, and replays the rest of the journal. */
export async function restoreAnvil(source: LocalChainData): Promise<Anvil> {
  const snapshot = source.journal.snapshot();
  if (!snapshot) return replayFrom(source);
  return replayFrom(source, snapshot).catch((error: unknown) => {
    console.error(`The chain's snapshot did not load, so its whole journal is replayed. ${error}`);
    return replayFrom(source);
  });
}

async function replayFrom(source: LocalChainData, snapshot?: AnvilSnapshot): Promise<Anvil> {
  const { folder, journal, genesis } = source;
  const stateFile = join(folder, "anvil-state.json");
  if (snapshot) await writeFile(stateFile, gunzipSync(snapshot.state));
  const anvil = await startAnvil({
    genesisTime: genesis.time,
    stateFile: snapshot && stateFile,
    cacheFolder: join(folder, "anvil-cache"),
  }).finally(() => rm(stateFile, { force: true }));
  try {
    if (!snapshot) {
      const params = [genesis.operator, numberToHex(parseEther("1000000000000"))];
      await callEndpoint(anvil.rpc, { method: "anvil_setBalance", params });
    }
    // Removing the contract changes the hashes of later blocks, so an older chain keeps it up to its upgrade.
    const removedAfter = await journal.readOrCreate(
      "historyContractRemovedAfter",
      () => journal.lastEntry()?.block ?? 0,
    );
    const start = snapshot?.block ?? 0;
    if (start === removedAfter) await removeHistoryContract(anvil, removedAfter);
    for (const entry of journal.entriesAfter(start)) {
      await callEndpoint(anvil.rpc, { method: "eth_sendRawTransaction", params: [entry.raw] });
      await mineEntry(anvil, entry);
      if (entry.block === removedAfter) await removeHistoryContract(anvil, removedAfter);
    }
    return anvil;
  } catch (error) {
    await anvil.stop();
    throw error;
  }
}

/**
 * EIP-2935's contract stores each block's hash in a slot of its own, and anvil 1.7 rehashes every slot for each
 * block. With all of them filled, mining takes 20 times as long. The `BLOCKHASH` opcode works without it.
 */
async function removeHistoryContract({ rpc }: Anvil, head: number): Promise<void> {
  const slots = Array.from({ length: Math.min(head, HISTORY_SLOTS) }, (_, slot) => numberToHex(slot));
  const responses = await rpc([
    { method: "anvil_setCode", params: [HISTORY_CONTRACT, "0x"] },
    ...slots.map((slot) => ({ method: "anvil_setStorageAt", params: [HISTORY_CONTRACT, slot, zeroHash] })),
  ]);
  for (const response of responses)
    if ("error" in response) throw new Error(`anvil kept its history contract: ${response.error.message}`);
}

/** Mines the entry's transaction, which must be in the pool. Returns its logs, unless the block left it out. */
export async function mineEntry(
  { rpc }: Anvil,
  { time, raw }: ChainJournalEntry,
): Promise<MinedLog[] | undefined> {
  await callEndpoint(rpc, { method: "evm_mine", params: [time] });
  const params = [keccak256(raw)];
  const receipt = (await callEndpoint(rpc, {
    method: "eth_getTransactionReceipt",
    params,
  })) as RpcTransactionReceipt | null;
  if (receipt) return receipt.logs.map((log) => formatLog(log) as MinedLog);
  // The pool is not journalled, so nothing may stay in it.
  await callEndpoint(rpc, { method: "anvil_dropAllTransactions" });
  return undefined;
}
