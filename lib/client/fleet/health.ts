import { sameAddress } from "@/lib/network/ens-names";
import { readRecord } from "@/lib/network/ens-records";
import type { Ledger } from "@/lib/network/network";
import { parseInboxRecord, RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import type { Lookups } from "../lookups";
import { recordsOf } from "../publish";
import { LOW_GAS, readBalance } from "./gas";

export type RecordCheck = { key: string; published: string | undefined; expected: string; ok: boolean };

export type AgentHealth = { records: RecordCheck[]; balance: bigint; lowOnGas: boolean };

export function checkRecords(ledger: Ledger, identity: Identity): Promise<RecordCheck[]> {
  const { name } = identity;
  return Promise.all(
    Object.entries(recordsOf(ledger, identity)).map(async ([key, expected]) => {
      const published = await readRecord(ledger, name, key);
      const inbox = key === RECORD.inbox ? parseInboxRecord(published ?? "") : undefined;
      const ok = inbox
        ? sameAddress(inbox.contract, ledger.facts.contracts.inbox) && (inbox.name ?? name) === name
        : published === expected;
      return { key, published, expected, ok };
    }),
  );
}

export async function readHealth({ ledger }: Lookups, identity: Identity): Promise<AgentHealth> {
  const [records, balance] = await Promise.all([
    checkRecords(ledger, identity),
    readBalance(ledger, identity.address),
  ]);
  return { records, balance, lowOnGas: balance < LOW_GAS };
}
