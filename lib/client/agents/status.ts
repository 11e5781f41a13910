import { privateKeyToAddress } from "viem/accounts";
import { canWriteRecord, isNameOwner } from "@/lib/network/ens/write-records";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import type { PinnedReader } from "../chain/pinned-reader";
import { identityHasAddress, identityHasKey } from "../identity/identities";
import { isOnRetiredSeed, type Keyring } from "../identity/keyring";
import { findLatestKeys, findUnheldPublishedKey } from "../identity/keys/latest-keys";
import { formerPrivateKeys } from "../identity/keys/seed-keys";
import { auditAnima } from "../instructions/anima";
import { LOW_GAS_BALANCE, readBalance } from "../records/gas";
import type { RecordWarning } from "../records/warning";
import type { KeyChange } from "../records/writes";
import { type AgentHealth, readAgentHealth } from "./health";

/**
 * - `rotated`: the agent has newer keys, which this device is about to adopt.
 * - `broken`: its records are wrong, and `repair` corrects them.
 * - `other-keys`: the name publishes keys that this device cannot derive without a wallet prompt. They may be
 *   the user's own newer keys, so `repair`, which replaces them with fresh ones, is a last resort.
 * - `not-yours`: its records are wrong, and another account owns the name.
 */
export type AgentRecordsState =
  { state: "sound" | "rotated" | "not-yours" } | { state: "broken" | "other-keys"; repair: KeyChange };

export type AgentStatus = AgentHealth &
  AgentRecordsState & {
    /** The name publishes this address and key. If not, they may be retired, and must not be funded. */
    isCurrent: boolean;
    /** A rotation was interrupted before it moved the gas, or the Anima needs re-sealing. */
    unfinished: boolean;
    warnings: RecordWarning[];
  };

export async function readAgentStatus(
  reader: PinnedReader,
  keyring: Keyring,
  agent: Agent,
): Promise<AgentStatus> {
  const { identity } = agent;
  const retired = formerPrivateKeys(keyring, identity).map((key) => privateKeyToAddress(key));
  const [health, { animaNeedsResealing, warnings }, retiredBalances] = await Promise.all([
    readAgentHealth(reader, identity),
    auditAnima(reader, identity),
    Promise.all(retired.map((address) => readBalance(reader.chain, address))),
  ]);
  const recordsOk = health.records.every(({ ok }) => ok);
  return {
    ...health,
    ...(recordsOk ? { state: "sound" } : await diagnose(reader, keyring, agent)),
    isCurrent: health.records.every(({ key, ok }) => ok || key === RECORD_KEY.inbox),
    unfinished:
      recordsOk && (animaNeedsResealing || retiredBalances.some((amount) => amount >= LOW_GAS_BALANCE)),
    warnings,
  };
}

async function diagnose(reader: PinnedReader, keyring: Keyring, agent: Agent): Promise<AgentRecordsState> {
  const { identity, signer, network } = agent;
  const { name, keys, privateKey } = identity;
  if ((await findLatestKeys(reader, keyring, agent)) !== identity) return { state: "rotated" };
  const rights = [keyring.wallet, identity.address].flatMap((account) => [
    isNameOwner(network, account, name),
    canWriteRecord(network, account, name, RECORD_KEY.publicKey),
  ]);
  if (!(await Promise.all(rights)).includes(true)) return { state: "not-yours" };

  const [{ address, publicKey }, overwrite] = await Promise.all([
    reader.records(name),
    findUnheldPublishedKey(reader, identity),
  ]);
  const hasAddress = identityHasAddress(identity, address);
  // With its own account, an agent's rotation either changes its address or was detected above.
  const mayHaveRotated = overwrite && (!hasAddress || (!privateKey && (signer.prompts || identity.origin)));
  // If both the address and the key were removed they may have leaked, so the repair makes new ones.
  const isWithdrawn = mayHaveRotated || (!hasAddress && !identityHasKey(identity, publicKey));
  const retire = isWithdrawn || isOnRetiredSeed(keyring, identity) ? [keys.publicKey] : [];
  return {
    state: mayHaveRotated ? "other-keys" : "broken",
    repair: { purpose: "repair", agents: [name], retire, overwrite },
  };
}
