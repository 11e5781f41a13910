import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { generatePrivateKey } from "viem/accounts";
import type { Identity } from "@/lib/client/agent";
import { linkConsole } from "@/lib/client/console";
import { WALLET_TOP_UP } from "@/lib/client/fleet/gas";
import { identityOf, keyFileOf } from "@/lib/client/key-file";
import { registrationSteps } from "@/lib/client/publish";
import { readKeyFile } from "@/lib/client/sdk/platform";
import { runSteps } from "@/lib/client/steps";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/network/console-network";
import { claimCall } from "@/lib/network/ens-claims";
import { readAgentRecords } from "@/lib/network/ens-records";
import { assertMayWrite, isOwner } from "@/lib/network/ens-setters";
import type { Network } from "@/lib/network/network";
import { keySigner, type Signer } from "@/lib/network/signer";
import { typedKeyField } from "@/lib/protocol/fields";
import type { KeyFile } from "@/lib/protocol/key-file";
import { agentKeysOf } from "@/lib/protocol/keys";
import { parseNameUnder } from "@/lib/protocol/names";
import { starterPolicy } from "@/lib/protocol/policy";
import { RECORD } from "@/lib/protocol/records";
import { formatSavedFile } from "@/lib/protocol/saved-file";
import { readEnvironment } from "@/lib/server/settings";
import type { AgentOptions } from "./open-agent";
import { printJson } from "./output";

export async function createAgent(
  typedName: string,
  { key, url: typedUrl, json, gas = WALLET_TOP_UP }: AgentOptions & { gas?: bigint },
): Promise<void> {
  const name = parseNameUnder(typedName);
  const exists = new Error(`${key} already exists, and is never overwritten. Choose another file.`);
  // The key file is written before publishing, so an existing one for this name may be an interrupted run.
  const unfinished = existsSync(key) ? tryReadKeyFile(key) : undefined;
  if (existsSync(key) && unfinished?.ensName !== name) throw exists;

  const url = parseConsoleUrl(typedUrl ?? unfinished?.url ?? DEFAULT_CONSOLE_URL);
  const { network } = await linkConsole(url);
  const identity: Identity = unfinished
    ? identityOf(unfinished)
    : { name, ...(await agentKeysOf(generatePrivateKey())), formerKeys: [], formerAddresses: [] };
  if (!identity.privateKey) throw exists;
  const owner = ownerFromSettings(network) ?? keySigner(network, identity.privateKey);

  const [owned, { address, publicKey }] = await Promise.all([
    isOwner(network, owner.address, name),
    readAgentRecords(network, name),
  ]);
  if (address || publicKey) {
    const inUse = `${name} already points to an account, and is left as it is. Use a subname, such as agent.${name}.`;
    throw unfinished ? exists : new Error(owned ? inUse : `${name} is taken. Choose another name.`);
  }
  await (owned
    ? assertMayWrite(network, owner.address, name, RECORD.publicKey)
    : claimCall(network, name, owner.address));

  if (!unfinished) {
    mkdirSync(dirname(key), { recursive: true });
    writeFileSync(key, formatSavedFile({ ...keyFileOf(identity), policy: starterPolicy(), url }), {
      flag: "wx",
      mode: 0o600,
      flush: true,
    });
  }
  await runSteps(
    registrationSteps({ network, owner, name, claim: !owned, identity: () => identity, gas }),
    (progress) => {
      if (progress.status === "running") console.error(`${progress.steps[progress.at]?.label}…`);
    },
  );
  if (json) printJson({ name, address: identity.address, publicKey: identity.keys.publicKey, keyFile: key });
  else console.log(name);
}

function tryReadKeyFile(path: string): KeyFile | undefined {
  try {
    return readKeyFile(path);
  } catch {
    return undefined;
  }
}

function ownerFromSettings(network: Network): Signer | undefined {
  const typed = readEnvironment().HERMES_OWNER_KEY;
  if (!typed && !network.faucet)
    throw new Error(
      `On ${network.facts.name}, set HERMES_OWNER_KEY to the key that owns the name or its parent.`,
    );
  if (!typed) return undefined;
  const privateKey = typedKeyField.safeParse(typed);
  if (!privateKey.success) throw new Error("HERMES_OWNER_KEY must be a private key: 64 hex digits.");
  return keySigner(network, privateKey.data);
}
