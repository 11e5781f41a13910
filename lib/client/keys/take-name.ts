import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import type { KeyPair } from "@/lib/protocol/box";
import { agentKeyText, USER_KEY_TEXT } from "@/lib/protocol/keys";
import type { Identity } from "../agent";
import { WALLET_TOP_UP } from "../fleet/gas";
import { registrationSteps } from "../publish";
import { producing, promptsOf, type Step } from "../steps";
import type { Holding } from "./holdings";
import { type Keyring, proveSeed } from "./keyring";
import { firstIdentity, nextIdentity } from "./own-key";
import {
  asWalletIdentity,
  deriveRepeatableKeys,
  type FoundKeys,
  findWalletKeys,
  keygenTexts,
  signForKey,
  UnrepeatableSignatureError,
} from "./wallet-keys";

export type NameRequest = {
  network: Network;
  wallet: Signer;
  keyring: Keyring;
  holding: Holding;
  /** For a new name: the wallet signs each message, and the name gets no account of its own. */
  walletSigns?: boolean;
  /** For a name that the reference SDK has rotated: the highest key version to try. */
  keyVersion?: number;
};

/** None of the key-derivation messages that the wallet signed yields the name's published key. */
export class KeyNotFoundError extends Error {
  override name = "KeyNotFoundError";
}

/** The steps that register or unlock a name, and the identity that is available once they have run. */
export function planName(request: NameRequest): { steps: Step[]; identity(): Identity } {
  const { network, wallet, keyring, holding } = request;
  const { name } = holding;
  const deriving = (label: string, prompts: number, derive: () => Promise<Identity>) =>
    producing(label, promptsOf(wallet, prompts), derive);

  if (holding.kind === "unlocked") return { steps: [], identity: () => holding.identity };
  if (holding.kind === "other-keys") {
    throw new Error(`${name} is yours, but it already has other keys. They were left as they are.`);
  }
  if (holding.kind === "wallet-signs" && holding.publicKey) {
    const published = { current: holding.publicKey, earlier: holding.earlierKeys };
    const search = deriving(`Find the key of ${name}`, 1, () => adopt(request, published));
    return { steps: [search], identity: search.result };
  }
  const walletSigns = holding.kind === "wallet-signs" || request.walletSigns;
  const keyStep = walletSigns
    ? deriving("Derive its key", keyring.source === "recovery" ? 1 : 2, () => newWalletIdentity(request))
    : deriving("Derive its keys", keyring.proven ? 0 : 1, async () => {
        await proveSeed(network, wallet, keyring);
        return identityForNewName(keyring, holding);
      });
  const identity = keyStep.result;
  const claim = holding.kind === "free";
  const gas = walletSigns ? undefined : WALLET_TOP_UP;
  return {
    steps: [keyStep, ...registrationSteps({ network, owner: wallet, name, claim, identity, gas })],
    identity,
  };
}

/** A name never reuses its earlier keys, because a retired key may have leaked. */
export function identityForNewName(
  keyring: Keyring,
  { name, retired }: { name: string; retired?: Identity },
): Promise<Identity> {
  return retired ? nextIdentity(keyring, retired) : firstIdentity(keyring, name);
}

function walletIdentity(
  { holding, wallet }: NameRequest,
  keys: Partial<FoundKeys> & { keys: KeyPair },
): Identity {
  return { name: holding.name, address: wallet.address, formerKeys: [], formerAddresses: [], ...keys };
}

async function newWalletIdentity(request: NameRequest): Promise<Identity> {
  const { wallet, keyring, holding } = request;
  const text = agentKeyText(holding.name);
  if (keyring.source === "signature")
    return walletIdentity(request, { keys: await deriveRepeatableKeys(wallet, text) });
  await signForKey(wallet, text).catch((cause: unknown) => {
    if (!(cause instanceof UnrepeatableSignatureError)) throw cause;
    throw new Error("Readers cannot check a contract account's signature. Use a name with its own key.", {
      cause,
    });
  });
  return asWalletIdentity(await firstIdentity(keyring, holding.name), wallet.address);
}

async function adopt(
  request: NameRequest,
  published: { current: string; earlier: string[] },
): Promise<Identity> {
  const { wallet, holding, keyVersion = 1 } = request;
  const texts = [agentKeyText(holding.name), USER_KEY_TEXT, ...keygenTexts(keyVersion)];
  const found = await findWalletKeys(wallet, texts, published);
  if (!found) {
    throw new KeyNotFoundError(`This wallet cannot derive the key that ${holding.name} has published.`);
  }
  return walletIdentity(request, found);
}
