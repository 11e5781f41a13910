import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseEther } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import type { Identity } from "@/lib/client/agent";
import { connectToConsole } from "@/lib/client/chain/connection";
import { identityToKeyFile, keyFileToIdentity } from "@/lib/client/identity/key-file";
import { registrationSteps } from "@/lib/client/records/ens-writes";
import { DEFAULT_GAS_TOP_UP } from "@/lib/client/records/gas";
import { runSteps } from "@/lib/client/steps";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { readAgentRecords } from "@/lib/network/ens/records";
import { assertMayWriteRecords, isNameOwner } from "@/lib/network/ens/write-records";
import type { Network } from "@/lib/network/network";
import { createKeySigner, type Signer } from "@/lib/network/rpc/signer";
import { pastedPrivateKeyField } from "@/lib/protocol/fields";
import type { KeyFile } from "@/lib/protocol/key-file";
import { agentKeysFromPrivateKey } from "@/lib/protocol/keys";
import { parseNameOrLabel } from "@/lib/protocol/names";
import { newAgentPolicy } from "@/lib/protocol/policy";
import { RECORD_KEY } from "@/lib/protocol/records";
import { formatSecretFile } from "@/lib/protocol/secret-file";
import { readKeyFile } from "@/lib/sdk/platform";
import { readEnvironment } from "@/lib/server/config/settings";
import type { AgentCommandOptions } from "../open-agent";
import { printResult } from "../output";

export async function agentCreateCommand(
  typedName: string,
  { key, url: typedUrl, json, gas: typedGas }: AgentCommandOptions & { gas?: string },
): Promise<void> {
  const name = parseNameOrLabel(typedName);
  const gas = typedGas === undefined ? DEFAULT_GAS_TOP_UP : parseEther(typedGas);
  const fileExistsError = new Error(`${key} already exists, and is never overwritten. Choose another file.`);
  // The key file is written before publishing, so an existing one for this name may be an interrupted run.
  const existingFile = existsSync(key) ? tryReadKeyFile(key) : undefined;
  if (existsSync(key) && existingFile?.ensName !== name) throw fileExistsError;

  const url = parseConsoleUrl(typedUrl ?? existingFile?.url ?? DEFAULT_CONSOLE_URL);
  const { network } = await connectToConsole(url);
  const identity: Identity = existingFile
    ? keyFileToIdentity(existingFile)
    : { name, ...(await agentKeysFromPrivateKey(generatePrivateKey())), formerKeys: [], formerAddresses: [] };
  if (!identity.privateKey) throw fileExistsError;
  const owner = ownerFromEnvironment(network) ?? createKeySigner(network, identity.privateKey);

  const [owned, { address, publicKey }] = await Promise.all([
    isNameOwner(network, owner.address, name),
    readAgentRecords(network, name),
  ]);
  if (address || publicKey) {
    const inUse = `${name} already points to an account, and is left as it is. Use a subname, such as agent.${name}.`;
    throw existingFile
      ? fileExistsError
      : new Error(owned ? inUse : `${name} is taken. Choose another name.`);
  }
  await (owned
    ? assertMayWriteRecords(network, owner.address, name, RECORD_KEY.publicKey)
    : buildClaimCall(network, name, owner.address));

  if (!existingFile) {
    mkdirSync(dirname(key), { recursive: true });
    const contents = formatSecretFile({ ...identityToKeyFile(identity), policy: newAgentPolicy(), url });
    writeFileSync(key, contents, { flag: "wx", mode: 0o600, flush: true });
  }
  const steps = registrationSteps({ network, owner, name, claim: !owned, identity: () => identity, gas });
  await runSteps(steps, (progress) => {
    if (progress.status === "running") console.error(`${progress.steps[progress.at]?.label}…`);
  });
  const created = { name, address: identity.address, publicKey: identity.keys.publicKey, keyFile: key };
  printResult({ json }, created, name);
}

function tryReadKeyFile(path: string): KeyFile | undefined {
  try {
    return readKeyFile(path);
  } catch {
    return undefined;
  }
}

function ownerFromEnvironment(network: Network): Signer | undefined {
  const typed = readEnvironment().HERMES_OWNER_KEY;
  if (!typed && !network.faucet)
    throw new Error(
      `On ${network.config.name}, set HERMES_OWNER_KEY to the key that owns the name or its parent.`,
    );
  if (!typed) return undefined;
  const privateKey = pastedPrivateKeyField.safeParse(typed);
  if (!privateKey.success) throw new Error("HERMES_OWNER_KEY must be a private key: 64 hex digits.");
  return createKeySigner(network, privateKey.data);
}
