import * as z from "zod";
import { ConsoleError, parseAnswer } from "@/lib/network/console-request";
import { agentPath, type ConsoleSession } from "@/lib/network/console-session";
import { readBothOwnerships } from "@/lib/network/ownership/read";
import { NOW, tenureAt } from "@/lib/network/ownership/tenures";
import { endOfBlock } from "@/lib/network/record-history";
import type { Signer } from "@/lib/network/signer";
import { sealedSchema } from "@/lib/protocol/box";
import { parsePublicKeyRecord, RECORD } from "@/lib/protocol/records";
import { type Agent, allKeys } from "../agent";
import { lookUp } from "../chain-reader";
import { assertPublished } from "../send/destination";
import { sealValue, unsealValue } from "../store/sealed-store";
import { type Settings, settingsSchema } from "./settings";

/** The agent's wallet has to sign in first. Background work throws this instead of opening a prompt. */
export class SignInNeededError extends Error {
  override name = "SignInNeededError";
}

/** The agent's keys cannot decrypt its settings on the console, though the name publishes those keys. */
export class UnreadableSettingsError extends Error {
  override name = "UnreadableSettingsError";
}

/** The console's copy. `settings` is missing if this owner has saved none. */
export type RemoteSettings = { revision: number; settings?: Settings; sealedToFormerKey?: boolean };

const storedSchema = z.object({ revision: z.int(), sealed: sealedSchema.nullable() });

const pathOf = ({ identity }: Agent): string => agentPath(identity.name, "settings");

/** Wraps the signer so that a request fails instead of opening a wallet prompt. */
function silentSigner(session: ConsoleSession, { signer, identity }: Agent): Signer {
  if (!signer.prompts) return signer;
  const error = new SignInNeededError(`${identity.name} is not signed in to this console.`);
  if (!session.proves(signer)) throw error;
  return { ...signer, signText: () => Promise.reject(error) };
}

/** With `discardUnreadable`, settings that cannot be decrypted are treated as missing. */
export async function fetchRemote(
  session: ConsoleSession,
  agent: Agent,
  { discardUnreadable = false } = {},
): Promise<RemoteSettings> {
  const { identity } = agent;
  const signer = silentSigner(session, agent);
  await session.signIn(signer);
  const response = await session.request(signer, pathOf(agent)).catch(async (error: unknown) => {
    // The console knows only that the name points to another account. The chain gives a better error.
    if (error instanceof ConsoleError && error.status === 401) await assertPublished(agent);
    throw error;
  });
  const { revision, sealed } = await parseAnswer(storedSchema, response);
  if (!sealed) return { revision };
  const current = unsealValue({ ...identity, formerKeys: [] }, sealed);
  const opened = current ?? unsealValue(identity, sealed);
  if (opened) return { revision, settings: settingsSchema.parse(opened), sealedToFormerKey: !current };
  await assertPublished(agent);
  if (discardUnreadable || (await isLastOtherKeyAnEarlierOwners(agent))) return { revision };
  throw new UnreadableSettingsError(
    `The settings of ${identity.name} are sealed to an earlier key that this device does not have. Use the key file that has it, or reset them.`,
  );
}

/** Compare-and-swap: returns `false` if another device has written since `revision`. */
export async function saveRemote(
  session: ConsoleSession,
  agent: Agent,
  revision: number,
  settings: Settings,
): Promise<boolean> {
  // A retired key may have leaked, so nothing more is sealed to it.
  await assertPublished(agent);
  const json = { revision, sealed: sealValue(agent.identity, settings) };
  const response = await session.request(silentSigner(session, agent), pathOf(agent), {
    method: "PUT",
    json,
  });
  return (await parseAnswer(z.object({ saved: z.boolean() }), response)).saved;
}

/** Whether the name's latest foreign key was a previous owner's. That owner's settings may be replaced. */
async function isLastOtherKeyAnEarlierOwners({ network, identity }: Agent): Promise<boolean> {
  const { name } = identity;
  const lookups = await lookUp(network);
  const held = allKeys(identity).map(({ publicKey }) => publicKey);
  const other = (await lookups.changes(name, RECORD.publicKey)).findLast(({ value }) => {
    const key = parsePublicKeyRecord(value);
    return key && !held.includes(key);
  });
  if (!other) return false;
  const [ownership] = await readBothOwnerships(lookups, name, name);
  return tenureAt(ownership, endOfBlock(other.block)).owner !== tenureAt(ownership, NOW).owner;
}
