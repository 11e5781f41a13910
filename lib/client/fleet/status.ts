import { privateKeyToAddress } from "viem/accounts";
import { isOwner } from "@/lib/network/ens-setters";
import { RECORD } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { holdsAddress, holdsKey } from "../keys/identities";
import { type Keyring, onRetiredSeed } from "../keys/keyring";
import { foreignKey, latestKeys } from "../keys/latest-keys";
import { formerPrivateKeys } from "../keys/own-key";
import type { Lookups } from "../lookups";
import { mayWrite } from "../publish";
import type { RecordWarning } from "../records/warning";
import type { KeyChange } from "../records/writes";
import { auditAnima } from "../texts/anima";
import { LOW_GAS, readBalance } from "./gas";
import { type AgentHealth, readHealth } from "./health";

/**
 * - `rotated`: the agent has newer keys, which this device is about to adopt.
 * - `broken`: its records are wrong, and `repair` corrects them.
 * - `other-keys`: the name publishes keys that this device cannot derive without a wallet prompt. They may be
 *   the user's own newer keys, so `repair`, which replaces them with fresh ones, is a last resort.
 * - `not-yours`: its records are wrong, and another account owns the name.
 */
export type RecordsState =
  { state: "sound" | "rotated" | "not-yours" } | { state: "broken" | "other-keys"; repair: KeyChange };

export type AgentStatus = AgentHealth &
  RecordsState & {
    /** The name publishes this address and key. If not, they may be retired, and must not be funded. */
    isCurrent: boolean;
    /** A rotation was interrupted before it moved the gas, or the Anima needs re-sealing. */
    unfinished: boolean;
    warnings: RecordWarning[];
  };

export async function readStatus(lookups: Lookups, keyring: Keyring, agent: Agent): Promise<AgentStatus> {
  const { identity } = agent;
  const retired = formerPrivateKeys(keyring, identity).map((key) => privateKeyToAddress(key));
  const [health, { animaNeedsResealing, warnings }, leftBehind] = await Promise.all([
    readHealth(lookups, identity),
    auditAnima(lookups, identity),
    Promise.all(retired.map((address) => readBalance(lookups.ledger, address))),
  ]);
  const isSound = health.records.every(({ ok }) => ok);
  return {
    ...health,
    ...(isSound ? { state: "sound" } : await diagnose(lookups, keyring, agent)),
    isCurrent: health.records.every(({ key, ok }) => ok || key === RECORD.inbox),
    unfinished: isSound && (animaNeedsResealing || leftBehind.some((amount) => amount >= LOW_GAS)),
    warnings,
  };
}

async function diagnose(lookups: Lookups, keyring: Keyring, agent: Agent): Promise<RecordsState> {
  const { identity, signer, network } = agent;
  const { name, keys, privateKey } = identity;
  if ((await latestKeys(lookups, keyring, agent)) !== identity) return { state: "rotated" };
  const rights = [keyring.wallet, identity.address].flatMap((account) => [
    isOwner(network, account, name),
    mayWrite(network, account, name, RECORD.publicKey),
  ]);
  if (!(await Promise.all(rights)).includes(true)) return { state: "not-yours" };

  const [{ address, publicKey }, overwrite] = await Promise.all([
    lookups.records(name),
    foreignKey(lookups, identity),
  ]);
  const hasAddress = holdsAddress(identity, address);
  // With its own account, an agent's rotation either changes its address or was detected above.
  const mayHaveRotated = overwrite && (!hasAddress || (!privateKey && (signer.prompts || identity.origin)));
  // If both the address and the key were removed they may have leaked, so the repair makes new ones.
  const isWithdrawn = mayHaveRotated || (!hasAddress && !holdsKey(identity, publicKey));
  const retire = isWithdrawn || onRetiredSeed(keyring, identity) ? [keys.publicKey] : [];
  return {
    state: mayHaveRotated ? "other-keys" : "broken",
    repair: { purpose: "repair", agents: [name], retire, overwrite },
  };
}
