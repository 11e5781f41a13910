import { ADDR, readAgentRecords, toAgentRecords } from "@/lib/network/ens-records";
import type { Position } from "@/lib/network/logs";
import type { Ledger } from "@/lib/network/network";
import type { RecordChange, RecordHistory } from "@/lib/network/record-history";
import type { SenderRecords } from "@/lib/protocol/direct-message";
import { type AgentRecords, RECORD } from "@/lib/protocol/records";
import { remember } from "../remember";

/** The ENS reads of one pass over the chain, as of block `head`. Each is made once. */
export class Lookups {
  readonly #ledger: Ledger;
  readonly #history: RecordHistory;
  readonly #head: number;
  readonly #now = new Map<string, Promise<AgentRecords>>();
  readonly #changes = new Map<string, Promise<RecordChange[]>>();

  constructor(ledger: Ledger, history: RecordHistory, head: number) {
    this.#ledger = ledger;
    this.#history = history;
    this.#head = head;
  }

  async sender(name: string, position: Position): Promise<SenderRecords & { confirmed: boolean }> {
    const [now, address, publicKey] = await Promise.all([
      remember(this.#now, name, () => readAgentRecords(this.#ledger, name)),
      this.#history.valueAt(name, ADDR, position, this.#head),
      this.#history.valueAt(name, RECORD.publicKey, position, this.#head),
    ]);
    const confirmed = address.confirmed && publicKey.confirmed;
    return { now, atAppend: toAgentRecords(address.value, publicKey.value), confirmed };
  }

  changes(name: string, key: string): Promise<RecordChange[]> {
    return remember(this.#changes, `${name} ${key}`, () => this.#history.changes(name, key, this.#head));
  }
}
