import type { Address } from "viem";
import { ADDR, readAgentRecords, toAgentRecords } from "@/lib/network/ens-records";
import type { Position } from "@/lib/network/logs";
import type { Ledger } from "@/lib/network/network";
import { endOfBlock, type RecordChange, type RecordHistory } from "@/lib/network/record-history";
import type { SenderRecords } from "@/lib/protocol/direct-message";
import { assertSignedBy } from "@/lib/protocol/document";
import { type AgentRecords, RECORD } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import { remember } from "./remember";

type Sources = { ledger: Ledger; history: RecordHistory; blob(root: Root): Promise<Uint8Array> };

/** Reads ENS records and their history up to block `head`. Each result is memoised. */
export class Lookups {
  readonly ledger: Ledger;
  readonly blob: Sources["blob"];
  readonly #history: RecordHistory;
  readonly #now = new Map<string, Promise<AgentRecords>>();
  readonly #changes = new Map<string, Promise<RecordChange[]>>();

  constructor(
    { ledger, history, blob }: Sources,
    readonly head: number,
  ) {
    this.ledger = ledger;
    this.blob = blob;
    this.#history = history;
  }

  records(name: string): Promise<AgentRecords> {
    return remember(this.#now, name, () => readAgentRecords(this.ledger, name));
  }

  /** Runs `check` on a name's records now and at `position`. Returns whether the past ones were confirmed. */
  async checkSender(
    name: string,
    position: Position,
    check: (records: SenderRecords) => void,
  ): Promise<boolean> {
    const [now, address, publicKey] = await Promise.all([
      this.records(name),
      this.#history.valueAt(name, ADDR, position, this.head),
      this.#history.valueAt(name, RECORD.publicKey, position, this.head),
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
    const [address, publicKey] = await Promise.all([latest(ADDR), latest(RECORD.publicKey)]);
    const known = toAgentRecords(address.value, publicKey.value);
    if (known.address?.toLowerCase() === now.address?.toLowerCase() && known.publicKey === now.publicKey)
      return;
    this.#history.forget(name);
    throw new Error(`The records of ${name} have changed, but the RPC provider has no log of it yet.`);
  }

  checkSigner(signer: Address, name: string, position: Position): Promise<boolean> {
    return this.checkSender(name, position, ({ now, atAppend }) =>
      assertSignedBy(signer, name, [now.address, atAppend.address]),
    );
  }

  /** Checks a document's signer as of the block in which a record was set to that document. */
  async assertPinnedBy(signer: Address, name: string, { block }: Position): Promise<void> {
    await this.checkSigner(signer, name, endOfBlock(block));
  }

  /** The changes to one record, oldest first. An empty value means that the record was cleared. */
  changes(name: string, key: string): Promise<RecordChange[]> {
    return remember(this.#changes, `${name} ${key}`, () => this.#history.changes(name, key, this.head));
  }

  async valuesHeld(name: string, key: string): Promise<string[]> {
    return (await this.changes(name, key)).flatMap(({ value }) => value || []);
  }
}
