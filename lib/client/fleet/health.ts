import { sameAddress } from "@/lib/network/ens-names";
import { ADDR, readRecord } from "@/lib/network/ens-records";
import { parseInboxRecord, RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import type { Lookups } from "../lookups";
import { isValid } from "../pinned";
import { recordsOf } from "../publish";
import { readAnimaVersions } from "../texts/versions";
import { LOW_GAS, readBalance } from "./gas";

export type RecordCheck = { key: string; published: string | undefined; expected: string; ok: boolean };

export type AgentHealth = {
  records: RecordCheck[];
  /** The name points to another account. It may have been rotated elsewhere, or have changed hands. */
  moved: boolean;
  balance: bigint;
  lowOnGas: boolean;
  /** A rotation stopped before it had moved the gas or re-sealed the Anima. */
  rotationUnfinished: boolean;
};

export async function readHealth(lookups: Lookups, identity: Identity): Promise<AgentHealth> {
  const { ledger } = lookups;
  const { name, address, formerAddresses, keys, origin } = identity;
  const rotated = identity.formerKeys.length > 0;
  const [records, balance, leftBehind, animas] = await Promise.all([
    Promise.all(
      Object.entries(recordsOf(ledger, identity)).map(async ([key, expected]) => {
        const published = await readRecord(ledger, name, key);
        const inbox = key === RECORD.inbox ? parseInboxRecord(published ?? "") : undefined;
        const ok = inbox
          ? sameAddress(inbox.contract, ledger.facts.contracts.inbox) && (inbox.name ?? name) === name
          : published === expected;
        return { key, published, expected, ok };
      }),
    ),
    readBalance(ledger, address),
    Promise.all((origin ? formerAddresses : []).map((former) => readBalance(ledger, former))),
    rotated ? readAnimaVersions(lookups, identity) : [],
  ]);
  const anima = animas.at(-1);
  const animaBehind =
    anima !== undefined && isValid(anima) && anima.text !== undefined && anima.sealedTo !== keys.publicKey;
  return {
    records,
    moved: records.some(({ key, published, ok }) => key === ADDR && published !== undefined && !ok),
    balance,
    lowOnGas: balance < LOW_GAS,
    rotationUnfinished: animaBehind || leftBehind.some((amount) => amount >= LOW_GAS),
  };
}
