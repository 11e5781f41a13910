import { sameAddress } from "@/lib/network/ens/names";
import { readRecord } from "@/lib/network/ens/records";
import type { ChainClient } from "@/lib/network/network";
import { parseInboxRecord, RECORD_KEY } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import type { PinnedReader } from "../chain/pinned-reader";
import { identityToRecords } from "../records/ens-writes";
import { LOW_GAS_BALANCE, readBalance } from "../records/gas";

export type RecordCheck = { key: string; published: string | undefined; expected: string; ok: boolean };

export type AgentHealth = { records: RecordCheck[]; balance: bigint; lowOnGas: boolean };

export function checkAgentRecords(chain: ChainClient, identity: Identity): Promise<RecordCheck[]> {
  const { name } = identity;
  return Promise.all(
    Object.entries(identityToRecords(chain, identity)).map(async ([key, expected]) => {
      const published = await readRecord(chain, name, key);
      const inbox = key === RECORD_KEY.inbox ? parseInboxRecord(published ?? "") : undefined;
      const ok = inbox
        ? sameAddress(inbox.contract, chain.config.contracts.inbox) && (inbox.name ?? name) === name
        : published === expected;
      return { key, published, expected, ok };
    }),
  );
}

export async function readAgentHealth({ chain }: PinnedReader, identity: Identity): Promise<AgentHealth> {
  const [records, balance] = await Promise.all([
    checkAgentRecords(chain, identity),
    readBalance(chain, identity.address),
  ]);
  return { records, balance, lowOnGas: balance < LOW_GAS_BALANCE };
}
