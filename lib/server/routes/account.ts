import { keccak256 } from "viem";
import { agentListApi, sessionApi, settingsApi } from "@/lib/api/account";
import { createAgentList, readSealedAgentList, updateAgentList } from "../agents/agent-lists";
import { readAgentSettings, writeAgentSettings } from "../agents/agent-settings";
import { readEndpoint } from "../agents/endpoints";
import { type AuthorizeContext, authorize } from "../auth/authorize";
import { issueNonce, signIn, signOut } from "../auth/sessions";
import { HttpError } from "../http/responses";
import { allowAnyone, handle } from "./handler";

export const nonceRoute = handle(sessionApi.nonce, allowAnyone, async (call) => ({
  nonce: await issueNonce(call),
}));

export const signInRoute = handle(sessionApi.signIn, allowAnyone, (call) => signIn(call, call.body));

export const signOutRoute = handle(sessionApi.signOut, allowAnyone, (call) => signOut(call).then(() => ({})));

/** Settings say whom an agent trusts, so a key loses them as soon as it is rotated away. */
const requireLiveOwner = (call: AuthorizeContext & { params: { name: string } }) =>
  authorize(call, call.params.name, { live: true });

export const readSettingsRoute = handle(settingsApi.read, requireLiveOwner, ({ db, params }) =>
  readAgentSettings(db, params.name),
);

export const writeSettingsRoute = handle(settingsApi.write, requireLiveOwner, async (call, nameOwner) => {
  const { name } = call.params;
  const saved = await writeAgentSettings(call.db, name, call.body.revision, call.body.sealed);
  if (saved) call.taskLog.signals.broadcast([`settings:${(await readEndpoint(call, name, nameOwner)).id}`]);
  return { saved };
});

export const readAgentListRoute = handle(agentListApi.read, allowAnyone, ({ db, params }) =>
  readSealedAgentList(db, params.id),
);

export const writeAgentListRoute = handle(agentListApi.write, allowAnyone, async (call) => {
  const { id } = call.params;
  const { token, revision, sealed, agent } = call.body;
  if (keccak256(token) !== id) throw new HttpError(403, "The token does not belong to this agent list.");
  async function create(): Promise<boolean> {
    if (!agent) throw new HttpError(400, "A new list needs the name of one of your agents.");
    await authorize(call, agent, { live: true });
    return createAgentList(call.db, id, agent, sealed);
  }
  const saved = await (revision > 0 ? updateAgentList(call.db, id, revision, sealed) : create());
  if (saved) call.taskLog.signals.broadcast([`document:${id}`]);
  return { saved };
});
