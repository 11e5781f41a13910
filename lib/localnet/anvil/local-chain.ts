import { EventEmitter, once } from "node:events";
import pLimit from "p-limit";
import {
  type Address,
  type Hex,
  keccak256,
  parseTransaction,
  serializeSignature,
  serializeTransaction,
  type TransactionSerialized,
} from "viem";
import { callEndpoint, type RpcCall, type RpcEndpoint, type RpcResponse } from "@/lib/network/rpc/json-rpc";
import type { MinedLog } from "@/lib/network/rpc/logs";
import { recoverHashSigner } from "@/lib/protocol/signature";
import type { Anvil } from "./anvil";
import type { ChainJournalEntry } from "./chain-journal";
import { type LocalChainData, mineEntry, restoreAnvil } from "./replay";

/** Transactions can arrive out of order. This is how long one waits for an earlier nonce. */
const NONCE_GAP_TIMEOUT_MS = 2000;

/** A snapshot holds the whole chain. Taking one when that has grown by this share keeps their cost for each block level. */
const SNAPSHOT_GROWTH = 0.1;

type Transaction = { raw: Hex; from: Address; nonce: number };

async function decodeTransaction(raw: unknown): Promise<Transaction | undefined> {
  try {
    const serializedTransaction = raw as TransactionSerialized;
    const { r, s, v: _, yParity = 0, ...unsigned } = parseTransaction(serializedTransaction);
    if (!r || !s) return undefined;
    const hash = keccak256(serializeTransaction(unsigned));
    const from = recoverHashSigner(hash, serializeSignature({ r, s, yParity }));
    const { nonce = 0 } = unsigned;
    return { raw: serializedTransaction, nonce, from };
  } catch {
    return undefined;
  }
}

const rejection = (message: string): RpcResponse => ({ error: { code: -32003, message } });

/**
 * Makes anvil durable. Each transaction is written to the journal and then mined in its own block, so a crash
 * cannot lose a block that a reader has seen.
 */
export class LocalChain {
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #source: LocalChainData;
  readonly #snapshotEvery: number;
  readonly #mutex = pLimit(1);
  #anvil: Promise<Anvil> | undefined;
  #stopped = false;
  #snapshotBlock: number;
  #pausedUntil = 0;

  constructor(source: LocalChainData, { snapshotEvery = 500 } = {}) {
    this.#source = source;
    this.#snapshotEvery = snapshotEvery;
    this.#snapshotBlock = source.journal.snapshotBlock();
  }

  /** Returns the running anvil, and restarts it from the journal if it has died. */
  anvil(): Promise<Anvil> {
    if (this.#stopped) return Promise.reject(new Error("The local chain has stopped."));
    if (!this.#anvil) {
      this.#anvil = restoreAnvil(this.#source);
      const forget = () => {
        this.#anvil = undefined;
      };
      this.#anvil.then(({ exited }) => exited).then(forget, forget);
    }
    return this.#anvil;
  }

  readonly rpc: RpcEndpoint = async (calls) => {
    const isWrite = ({ method }: RpcCall) => method === "eth_sendRawTransaction";
    if (!calls.some(isWrite)) return (await this.anvil()).rpc(calls);
    const responses = calls.map(async (call) =>
      isWrite(call) ? [await this.#submit(call)] : this.rpc([call]),
    );
    return (await Promise.all(responses)).flat();
  };

  /** Calls `listener` with each block's logs, once it is mined. Returns a function that unsubscribes. */
  readonly onBlock = (listener: (logs: MinedLog[]) => void): (() => void) => {
    this.#events.on("block", listener);
    return () => this.#events.off("block", listener);
  };

  /** anvil may answer nothing while it takes a snapshot, which lasts for seconds on a long chain. */
  readonly wasPausedSince = (time: number): boolean => this.#pausedUntil >= time;

  async stop(): Promise<void> {
    await this.#mutex(async () => {
      this.#stopped = true;
      const anvil = await this.#anvil?.catch(() => undefined);
      await anvil?.stop();
    });
  }

  async #submit({ params }: RpcCall): Promise<RpcResponse> {
    const transaction = await decodeTransaction(Array.isArray(params) ? params[0] : undefined);
    if (!transaction) return rejection("Expected a signed transaction in hex.");
    for (const deadline = Date.now() + NONCE_GAP_TIMEOUT_MS; Date.now() < deadline; ) {
      const response = await this.#mutex(() => this.#tryToMine(transaction));
      if (response) return response;
      await once(this.#events, "block", { signal: AbortSignal.timeout(NONCE_GAP_TIMEOUT_MS / 10) }).catch(
        () => {},
      );
    }
    return rejection("nonce too high");
  }

  /** Returns `undefined` if the transaction must wait for an earlier nonce. */
  async #tryToMine({ raw, from, nonce }: Transaction): Promise<RpcResponse | undefined> {
    const anvil = await this.anvil();
    const { journal, genesis } = this.#source;
    // Check for a nonce gap: anvil would queue the transaction, and later mine it with no journal entry.
    const count = { method: "eth_getTransactionCount", params: [from, "latest"] };
    const next = Number(await callEndpoint(anvil.rpc, count));
    if (nonce > next) return undefined;
    // Idempotent for a resend after a lost response: "nonce too low" would make the client sign a duplicate.
    const receipt = { method: "eth_getTransactionReceipt", params: [keccak256(raw)] };
    if (nonce < next && (await callEndpoint(anvil.rpc, receipt))) return { result: keccak256(raw) };
    // After a failure anvil may disagree with the journal. Stop it, and the next call replays the journal.
    const restart = async (error: unknown): Promise<never> => {
      await anvil.stop();
      throw error;
    };
    const [accepted] = await anvil.rpc([{ method: "eth_sendRawTransaction", params: [raw] }]).catch(restart);
    if (!accepted || "error" in accepted) return accepted;
    let entry: ChainJournalEntry;
    try {
      const last = journal.lastEntry() ?? { block: 0, time: genesis.time };
      entry = { block: last.block + 1, time: Math.max(last.time, Math.floor(Date.now() / 1000)), raw };
      journal.append(entry);
    } catch (error) {
      // The disk may be full. Emptying the pool resyncs anvil without a replay, so reads keep working.
      await callEndpoint(anvil.rpc, { method: "anvil_dropAllTransactions" }).catch(restart);
      throw error;
    }
    const logs = await mineEntry(anvil, entry).catch(restart);
    this.#events.emit("block", logs ?? []);
    if (
      entry.block - this.#snapshotBlock >=
      Math.max(this.#snapshotEvery, SNAPSHOT_GROWTH * this.#snapshotBlock)
    )
      await this.#snapshot(anvil, entry.block).catch(console.error);
    return logs ? accepted : rejection("The transaction does not fit in a block.");
  }

  async #snapshot({ rpc }: Anvil, block: number): Promise<void> {
    this.#snapshotBlock = block;
    this.#pausedUntil = Infinity;
    try {
      const dump = (await callEndpoint(rpc, { method: "anvil_dumpState" })) as Hex;
      this.#source.journal.saveSnapshot({ block, state: Buffer.from(dump.slice(2), "hex") });
    } finally {
      this.#pausedUntil = Date.now();
    }
  }
}
