import { type Hex, keccak256 } from "viem";
import { agentListApi } from "@/lib/api/account";
import { anonymousClient } from "@/lib/api/client";
import { ConsoleError } from "@/lib/api/console-request";
import { type ConsoleSession, sessionClient } from "@/lib/api/console-session";
import { type SealedText, seal, selfEncryptionKey, unseal } from "@/lib/protocol/box";
import { deriveAgentListWriteToken, deriveWalletStorageKeys } from "@/lib/protocol/keys";
import type { Agent } from "../agent";
import type { AgentList } from "./agent-list";

// The console stores each list under the hash of a token derived from the seed, so reads need no sign-in.

export type RemoteAgentList = { revision: number; list?: AgentList; retired: boolean };

const listIdOf = (seed: Hex): Hex => keccak256(deriveAgentListWriteToken(seed));

export async function fetchAgentList(url: string, seed: Hex): Promise<RemoteAgentList> {
  const { revision, sealed } = await anonymousClient(url)(agentListApi.read, { id: listIdOf(seed) });
  if (!sealed) return { revision, retired: revision > 0 };
  const text = unseal(sealed, [selfEncryptionKey(deriveWalletStorageKeys(seed))]);
  if (text === undefined) throw new Error("This wallet's seed cannot decrypt the saved agent list.");
  return { revision, list: JSON.parse(text), retired: false };
}

/** The first save signs in as one of `agents`, so that only a name's owner can use the console's storage. */
export type AgentListWriter = { url: string; session: ConsoleSession; agents: Agent[] };

/** Compare-and-swap: returns `false` if the list changed since `revision`. No `list` retires the seed. */
export function saveAgentList(
  writer: AgentListWriter,
  seed: Hex,
  revision: number,
  list: AgentList | undefined,
): Promise<boolean> {
  const sealed = list ? seal(JSON.stringify(list), selfEncryptionKey(deriveWalletStorageKeys(seed))) : null;
  return saveSealedRevision(writer, deriveAgentListWriteToken(seed), revision, sealed);
}

/** The same for any ciphertext, such as a pairing's documents, which the console stores beside the lists. */
export async function saveSealedRevision(
  writer: Pick<AgentListWriter, "url"> | AgentListWriter,
  token: Hex,
  revision: number,
  sealed: SealedText | null,
): Promise<boolean> {
  const [{ url }, id, body] = [writer, keccak256(token), { token, revision, sealed }];
  if (revision > 0) return (await anonymousClient(url)(agentListApi.write, { id, body })).saved;
  if (!("agents" in writer))
    throw new Error("The console has lost this pairing, as after a restore. Pair again.");
  const { session, agents } = writer;
  let refusal: unknown = new Error("None of your agents is signed in to this console.");
  for (const { identity, signer } of agents) {
    if (signer.prompts && !session.isSignedIn(signer)) continue;
    const silent = signer.prompts ? { ...signer, signText: () => Promise.reject(refusal) } : signer;
    try {
      await session.signIn(silent);
      const api = sessionClient(session, silent);
      return (await api(agentListApi.write, { id, body: { ...body, agent: identity.name } })).saved;
    } catch (error) {
      if (error !== refusal && !(error instanceof ConsoleError && !error.transient)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}
