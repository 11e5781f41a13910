import { settingsApi } from "@/lib/api/account";
import { ConsoleError } from "@/lib/api/console-request";
import { type ConsoleSession, sessionClient } from "@/lib/api/console-session";
import { endOfBlock } from "@/lib/network/ens/history/record-history";
import { LATEST_POSITION, ownershipPeriodAt } from "@/lib/network/ens/ownership/periods";
import { readOwnershipPair } from "@/lib/network/ens/ownership/read-ownership";
import type { Signer } from "@/lib/network/rpc/signer";
import { defineError } from "@/lib/protocol/errors";
import { parsePublicKeyRecord, RECORD_KEY } from "@/lib/protocol/records";
import { type Agent, allIdentityKeys } from "../agent";
import { getPinnedReader } from "../chain/chain-reader";
import { assertKeysPublished } from "../identity/published-keys";
import { sealValue, unsealValue } from "../store/sealed-store";
import { type Settings, settingsSchema } from "./settings";

/** The agent's wallet has to sign in first. Background work throws this instead of opening a prompt. */
export class SignInNeededError extends defineError("SignInNeededError", "SIGN_IN_NEEDED") {}

/** The agent's keys cannot decrypt its settings on the console, though the name publishes those keys. */
export class UnreadableSettingsError extends defineError("UnreadableSettingsError", "UNREADABLE_SETTINGS") {}

/** The console's copy. `settings` is missing if this owner has saved none. */
export type RemoteSettings = { revision: number; settings?: Settings; sealedToFormerKey?: boolean };

/** Wraps the signer so that a request fails instead of opening a wallet prompt. */
function nonPromptingSigner(consoleSession: ConsoleSession, { signer, identity }: Agent): Signer {
  if (!signer.prompts) return signer;
  const error = new SignInNeededError(`${identity.name} is not signed in to this console.`);
  if (!consoleSession.isSignedIn(signer)) throw error;
  return { ...signer, signText: () => Promise.reject(error) };
}

/** With `discardUnreadable`, settings that cannot be decrypted are treated as missing. */
export async function fetchRemoteSettings(
  consoleSession: ConsoleSession,
  agent: Agent,
  { discardUnreadable = false } = {},
): Promise<RemoteSettings> {
  const { identity } = agent;
  const signer = nonPromptingSigner(consoleSession, agent);
  await consoleSession.signIn(signer);
  const reading = sessionClient(consoleSession, signer)(settingsApi.read, { name: identity.name });
  const { revision, sealed } = await reading.catch(async (error: unknown) => {
    // The console knows only that the name points to another account. The chain gives a better error.
    if (error instanceof ConsoleError && error.status === 401) await assertKeysPublished(agent);
    throw error;
  });
  if (!sealed) return { revision };
  const current = unsealValue({ ...identity, formerKeys: [] }, sealed);
  const opened = current ?? unsealValue(identity, sealed);
  if (opened) return { revision, settings: settingsSchema.parse(opened), sealedToFormerKey: !current };
  await assertKeysPublished(agent);
  if (discardUnreadable || (await isForeignKeyFromPreviousOwner(agent))) return { revision };
  throw new UnreadableSettingsError(
    `The settings of ${identity.name} are sealed to an earlier key that this device does not have. Use the key file that has it, or reset them.`,
  );
}

/** Compare-and-swap: returns `false` if another device has written since `revision`. */
export async function saveRemoteSettings(
  consoleSession: ConsoleSession,
  agent: Agent,
  revision: number,
  settings: Settings,
): Promise<boolean> {
  // A retired key may have leaked, so nothing more is sealed to it.
  await assertKeysPublished(agent);
  const api = sessionClient(consoleSession, nonPromptingSigner(consoleSession, agent));
  const body = { revision, sealed: sealValue(agent.identity, settings) };
  return (await api(settingsApi.write, { name: agent.identity.name, body })).saved;
}

/** Whether the name's latest foreign key was a previous owner's. That owner's settings may be replaced. */
async function isForeignKeyFromPreviousOwner({ network, identity }: Agent): Promise<boolean> {
  const { name } = identity;
  const reader = await getPinnedReader(network);
  const ownKeys = allIdentityKeys(identity).map(({ publicKey }) => publicKey);
  const foreignKeyChange = (await reader.changes(name, RECORD_KEY.publicKey)).findLast(({ value }) => {
    const key = parsePublicKeyRecord(value);
    return key && !ownKeys.includes(key);
  });
  if (!foreignKeyChange) return false;
  const [ownership] = await readOwnershipPair(reader, name, name);
  return (
    ownershipPeriodAt(ownership, endOfBlock(foreignKeyChange.block)).owner !==
    ownershipPeriodAt(ownership, LATEST_POSITION).owner
  );
}
