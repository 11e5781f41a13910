import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { generatePrivateKey } from "viem/accounts";
import type { Identity } from "@/lib/client/agent";
import type { ConsoleConnection } from "@/lib/client/chain/connection";
import { identityToKeyFile, keyFileToIdentity } from "@/lib/client/identity/key-file";
import { registrationSteps } from "@/lib/client/records/ens-writes";
import { DEFAULT_GAS_TOP_UP } from "@/lib/client/records/gas";
import { runSteps, type StepProgress } from "@/lib/client/steps";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { readAgentRecords } from "@/lib/network/ens/records";
import { assertMayWriteRecords, isNameOwner } from "@/lib/network/ens/write-records";
import type { Network } from "@/lib/network/network";
import { createKeySigner, type Signer } from "@/lib/network/rpc/signer";
import { pastedPrivateKeyField } from "@/lib/protocol/fields";
import type { KeyFile } from "@/lib/protocol/key-file";
import { agentKeysFromPrivateKey } from "@/lib/protocol/keys";
import { newAgentPolicy } from "@/lib/protocol/policy";
import { RECORD_KEY } from "@/lib/protocol/records";
import { formatSecretFile } from "@/lib/protocol/secret-file";
import { readKeyFile } from "@/lib/sdk/platform";

type NewAgent = {
  name: string;
  keyFile: string;
  /** Without it, the agent's own key owns the name. */
  owner: Signer | undefined;
  gas?: bigint;
  onProgress?(progress: StepProgress): void;
};

const fileExistsError = (keyFile: string) =>
  new Error(`${keyFile} already exists, and is never overwritten. Choose another file.`);

/** A kill can leave an empty file, before its key was ever used. */
export const hasKeyFile = (path: string): boolean => Boolean(statSync(path, { throwIfNoEntry: false })?.size);

/** The key file is written before publishing, so an existing one for this name may be an interrupted run. */
export function readInterruptedKeyFile(name: string, path: string): KeyFile | undefined {
  if (!hasKeyFile(path)) return undefined;
  try {
    const file = readKeyFile(path);
    if (file?.ensName === name && file.privateKey) return file;
  } catch {}
  throw fileExistsError(path);
}

/** Makes an agent with a random key, writes its key file and publishes its records. It can be resumed. */
export async function createKeyFileAgent(
  { network, url }: ConsoleConnection,
  agent: NewAgent,
): Promise<Identity> {
  const { name, keyFile, gas = DEFAULT_GAS_TOP_UP, onProgress } = agent;
  const existingFile = readInterruptedKeyFile(name, keyFile);
  const privateKey = existingFile?.privateKey ?? generatePrivateKey();
  const identity: Identity = existingFile
    ? keyFileToIdentity(existingFile)
    : { name, ...(await agentKeysFromPrivateKey(privateKey)), formerKeys: [], formerAddresses: [] };
  if (!agent.owner && !network.faucet)
    throw new Error(
      `On ${network.config.name}, set HERMES_OWNER_KEY to the key that owns the name or its parent.`,
    );
  const owner = agent.owner ?? createKeySigner(network, privateKey);

  const [owned, { address, publicKey }] = await Promise.all([
    isNameOwner(network, owner.address, name),
    readAgentRecords(network, name),
  ]);
  if (address || publicKey) {
    const inUse = `${name} already points to an account, and is left as it is. Use a subname, such as agent.${name}.`;
    throw existingFile
      ? fileExistsError(keyFile)
      : new Error(owned ? inUse : `${name} is taken. Choose another name.`);
  }
  await (owned
    ? assertMayWriteRecords(network, owner.address, name, RECORD_KEY.publicKey)
    : buildClaimCall(network, name, owner.address));

  if (!existingFile)
    writeNewFile(
      keyFile,
      formatSecretFile({ ...identityToKeyFile(identity), policy: newAgentPolicy(), url }),
    );
  await runSteps(
    registrationSteps({ network, owner, name, claim: !owned, identity: () => identity, gas }),
    onProgress,
  );
  return identity;
}

function writeNewFile(path: string, contents: string): void {
  mkdirSync(dirname(path), { recursive: true });
  if (!hasKeyFile(path)) rmSync(path, { force: true });
  writeFileSync(path, contents, { flag: "wx", mode: 0o600, flush: true });
}

export function ownerFromEnvironment(
  network: Network,
  { HERMES_OWNER_KEY }: Record<string, string | undefined>,
): Signer | undefined {
  if (!HERMES_OWNER_KEY?.trim()) return undefined;
  const privateKey = pastedPrivateKeyField.safeParse(HERMES_OWNER_KEY);
  if (!privateKey.success) throw new Error("HERMES_OWNER_KEY must be a private key: 64 hex digits.");
  return createKeySigner(network, privateKey.data);
}
