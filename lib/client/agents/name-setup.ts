import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/rpc/signer";
import type { KeyPair } from "@/lib/protocol/box";
import { defineError, KeyError } from "@/lib/protocol/errors";
import { agentKeyText, USER_KEY_TEXT } from "@/lib/protocol/keys";
import type { Identity } from "../agent";
import { assertSeedReproducible, type Keyring } from "../identity/keyring";
import { firstSeedIdentity, nextSeedIdentity } from "../identity/keys/seed-keys";
import {
  asWalletSigned,
  deriveRepeatableKeys,
  type FoundSignatureKeys,
  findSignatureKeys,
  keygenTexts,
  signForKey,
  UnrepeatableSignatureError,
} from "../identity/keys/signature-keys";
import type { OwnedName } from "../identity/owned-names";
import { registrationSteps } from "../records/ens-writes";
import { DEFAULT_GAS_TOP_UP } from "../records/gas";
import { countPrompts, type Step, stepWithResult } from "../steps";

export type NameSetupRequest = {
  network: Network;
  wallet: Signer;
  keyring: Keyring;
  ownedName: OwnedName;
  /** For a new name: the wallet signs each message, and the name gets no account of its own. */
  walletSigns?: boolean;
  /** For a name that the reference SDK has rotated: the highest key version to try. */
  keyVersion?: number;
};

/** None of the key-derivation messages that the wallet signed yields the name's published key. */
export class KeyNotFoundError extends defineError("KeyNotFoundError", "KEY_NOT_FOUND") {}

/** The steps that register or unlock a name, and the identity that is available once they have run. */
export function planNameSetup(request: NameSetupRequest): { steps: Step[]; identity(): Identity } {
  const { network, wallet, keyring, ownedName } = request;
  const { name } = ownedName;
  const deriveStep = (label: string, prompts: number, derive: () => Promise<Identity>) =>
    stepWithResult(label, countPrompts(wallet, prompts), derive);

  if (ownedName.kind === "unlocked") return { steps: [], identity: () => ownedName.identity };
  if (ownedName.kind === "other-keys") {
    const message = `${name} is yours, but it already has other keys. They were left as they are.`;
    throw new KeyError("KEYS_ROTATED", message);
  }
  if (ownedName.kind === "wallet-signs" && ownedName.publicKey) {
    const published = { current: ownedName.publicKey, earlier: ownedName.earlierKeys };
    const search = deriveStep(`Find the key of ${name}`, 1, () => recoverWalletIdentity(request, published));
    return { steps: [search], identity: search.result };
  }
  const walletSigns = ownedName.kind === "wallet-signs" || request.walletSigns;
  const keyStep = walletSigns
    ? deriveStep("Derive its key", keyring.source === "recovery" ? 1 : 2, () => newWalletIdentity(request))
    : deriveStep("Derive its keys", keyring.proven ? 0 : 1, async () => {
        await assertSeedReproducible(network, wallet, keyring);
        return identityForNewName(keyring, ownedName);
      });
  const identity = keyStep.result;
  const claim = ownedName.kind === "free";
  const gas = walletSigns ? undefined : DEFAULT_GAS_TOP_UP;
  const registration = registrationSteps({ network, owner: wallet, name, claim, identity, gas });
  return { steps: [keyStep, ...registration], identity };
}

/** A name never reuses its earlier keys, because a retired key may have leaked. */
export function identityForNewName(
  keyring: Keyring,
  { name, retired }: { name: string; retired?: Identity },
): Promise<Identity> {
  return retired ? nextSeedIdentity(keyring, retired) : firstSeedIdentity(keyring, name);
}

function toWalletIdentity(
  { ownedName, wallet }: NameSetupRequest,
  keys: Partial<FoundSignatureKeys> & { keys: KeyPair },
): Identity {
  return { name: ownedName.name, address: wallet.address, formerKeys: [], formerAddresses: [], ...keys };
}

async function newWalletIdentity(request: NameSetupRequest): Promise<Identity> {
  const { wallet, keyring, ownedName } = request;
  const text = agentKeyText(ownedName.name);
  if (keyring.source === "signature")
    return toWalletIdentity(request, { keys: await deriveRepeatableKeys(wallet, text) });
  await signForKey(wallet, text).catch((cause: unknown) => {
    if (!(cause instanceof UnrepeatableSignatureError)) throw cause;
    throw new Error("Readers cannot check a contract account's signature. Use a name with its own key.", {
      cause,
    });
  });
  return asWalletSigned(await firstSeedIdentity(keyring, ownedName.name), wallet.address);
}

async function recoverWalletIdentity(
  request: NameSetupRequest,
  published: { current: string; earlier: string[] },
): Promise<Identity> {
  const { wallet, ownedName, keyVersion = 1 } = request;
  const texts = [agentKeyText(ownedName.name), USER_KEY_TEXT, ...keygenTexts(keyVersion)];
  const found = await findSignatureKeys(wallet, texts, published);
  if (!found) {
    throw new KeyNotFoundError(`This wallet cannot derive the key that ${ownedName.name} has published.`);
  }
  return toWalletIdentity(request, found);
}
