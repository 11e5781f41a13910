import { keccak256 } from "viem";
import { agentListApi, sessionApi, settingsApi } from "@/lib/api/account";
import { createAgentList, readAgentList, updateAgentList } from "../agents/agent-lists";
import { readAgentSettings, writeAgentSettings } from "../agents/agent-settings";
import { type AuthorizeCall, authorize } from "../auth/authorize";
import { issueNonce, signIn, signOut } from "../auth/sessions";
import { HttpError } from "../http/responses";
import { anyone, handle } from "./handler";

export const nonceRoute = handle(sessionApi.nonce, anyone, async (call) => ({
  nonce: await issueNonce(call),
}));

export const signInRoute = handle(sessionApi.signIn, anyone, (call) => signIn(call, call.body));

export const signOutRoute = handle(sessionApi.signOut, anyone, (call) => signOut(call).then(() => ({})));

/** Settings say whom an agent trusts, so a key loses them as soon as it is rotated away. */
const requireLiveOwner = (call: AuthorizeCall & { params: { name: string } }) =>
  authorize(call, call.params.name, { live: true });

export const readSettingsRoute = handle(settingsApi.read, requireLiveOwner, ({ db, params }) =>
  readAgentSettings(db, params.name),
);

export const writeSettingsRoute = handle(settingsApi.write, requireLiveOwner, async (call) => ({
  saved: await writeAgentSettings(call.db, call.params.name, call.body.revision, call.body.sealed),
}));

export const readAgentListRoute = handle(agentListApi.read, anyone, ({ db, params }) =>
  readAgentList(db, params.id),
);

export const writeAgentListRoute = handle(agentListApi.write, anyone, async (call) => {
  const { id } = call.params;
  const { token, revision, sealed, agent } = call.body;
  if (keccak256(token) !== id) throw new HttpError(403, "The token does not belong to this agent list.");
  if (revision > 0) return { saved: await updateAgentList(call.db, id, revision, sealed) };
  if (!agent) throw new HttpError(400, "A new list needs the name of one of your agents.");
  await authorize(call, agent, { live: true });
  return { saved: await createAgentList(call.db, id, agent, sealed) };
});
