import type { Address } from "viem";
import { endOfBlock, type RecordChange, type RecordHistory } from "@/lib/network/ens/history/record-history";
import { ADDR_KEY, readAgentRecords, toAgentRecords } from "@/lib/network/ens/records";
import type { ChainClient } from "@/lib/network/network";
import type { ChainPosition } from "@/lib/network/rpc/logs";
import type { SenderRecords } from "@/lib/protocol/direct-message";
import { assertSignedBy } from "@/lib/protocol/document";
import { type AgentRecords, RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import { getOrCreate } from "../store/get-or-create";
import type { SignerCache } from "./signer-cache";

type PinnedReaderSources = {
  chain: ChainClient;
  history: RecordHistory;
  blob(root: Root): Promise<Uint8Array>;
  signers: SignerCache;
};

/** Reads ENS records and their history up to block `head`. Each result is memoised. */
export class PinnedReader {
  readonly chain: ChainClient;
  readonly blob: PinnedReaderSources["blob"];
  readonly #history: RecordHistory;
  readonly signers: SignerCache;
  readonly #results = new Map<string, Promise<unknown>>();
  /** False once a result has failed or may be incomplete. The next snapshot then reads again. */
  isReusable = true;

  constructor(
    { chain, history, blob, signers }: PinnedReaderSources,
    readonly head: number,
  ) {
    this.chain = chain;
    this.blob = blob;
    this.signers = signers;
    this.#history = history;
  }

  /** Runs `read` once for each `key`. A key must always stand for the same type. */
  memoize<T>(key: string, read: () => Promise<T>): Promise<T> {
    return getOrCreate(this.#results, key, () =>
      read().catch((error: unknown) => {
        this.isReusable = false;
        throw error;
      }),
    ) as Promise<T>;
  }

  records(name: string): Promise<AgentRecords> {
    return this.memoize(`records ${name}`, () => readAgentRecords(this.chain, name));
  }

  /** Runs `check` on a name's records now and at `position`. Returns whether the past ones were confirmed. */
  async checkSender(
    name: string,
    position: ChainPosition,
    check: (records: SenderRecords) => void,
  ): Promise<boolean> {
    const [now, address, publicKey] = await Promise.all([
      this.records(name),
      this.#history.valueAt(name, ADDR_KEY, position, this.head),
      this.#history.valueAt(name, RECORD_KEY.publicKey, position, this.head),
    ]);
    const confirmed = address.confirmed && publicKey.confirmed;
    try {
      check({ now, atAppend: toAgentRecords(address.value, publicKey.value) });
    } catch (cause) {
      if (confirmed) await this.#assertNoEventMissed(name, now);
      if (confirmed || !now.address) throw cause;
      // Not an `InvalidDocumentError`, which is permanent: the sender may have been valid at the time.
      throw new Error(
        `The sender does not match today's records of ${name}, and this network cannot show earlier ones.`,
        { cause },
      );
    }
    return confirmed;
  }

  /** A refusal is permanent, so first rule out a lagging node that silently left out recent events. */
  async #assertNoEventMissed(name: string, now: AgentRecords): Promise<void> {
    const latest = (key: string) => this.#history.valueAt(name, key, endOfBlock(this.head), this.head);
    const [address, publicKey] = await Promise.all([latest(ADDR_KEY), latest(RECORD_KEY.publicKey)]);
    const fromEvents = toAgentRecords(address.value, publicKey.value);
    const isSameAddress = fromEvents.address?.toLowerCase() === now.address?.toLowerCase();
    if (isSameAddress && fromEvents.publicKey === now.publicKey) return;
    this.#history.forget(name);
    this.isReusable = false;
    throw new Error(`The records of ${name} have changed, but the RPC provider has no log of it yet.`);
  }

  checkSigner(signer: Address, name: string, position: ChainPosition): Promise<boolean> {
    return this.checkSender(name, position, ({ now, atAppend }) =>
      assertSignedBy(signer, name, [now.address, atAppend.address]),
    );
  }

  /** The changes to one record, oldest first. An empty value means that the record was cleared. */
  changes(name: string, key: string): Promise<RecordChange[]> {
    return this.memoize(`changes ${name} ${key}`, () => this.#history.changes(name, key, this.head));
  }

  async valueHistory(name: string, key: string): Promise<string[]> {
    return (await this.changes(name, key)).flatMap(({ value }) => value || []);
  }
}
