import { keccak256 } from "viem";
import * as z from "zod";
import { sealedSchema } from "@/lib/protocol/box";
import { bytes32Field, nameField } from "@/lib/protocol/fields";
import { createAgentList, readAgentList, updateAgentList } from "@/lib/server/agents/agent-lists";
import { requireNameAccess } from "@/lib/server/auth/sessions";
import { HttpError, parseInput, readJsonRequest, route } from "@/lib/server/http/route";

const MAX_CIPHERTEXT_LENGTH = 512 * 1024;

const paramsSchema = z.object({ id: bytes32Field });
const writeSchema = z.object({
  token: bytes32Field,
  revision: z.int().min(0),
  sealed: sealedSchema.extend({ ciphertext: z.string().max(MAX_CIPHERTEXT_LENGTH) }).nullable(),
  agent: nameField.optional(),
});

export const GET = route(async ({ db, params }) => readAgentList(db, parseInput(paramsSchema, params).id));

export const PUT = route(async (call) => {
  const { id } = parseInput(paramsSchema, call.params);
  const { token, revision, sealed, agent } = parseInput(writeSchema, await readJsonRequest(call.request));
  if (keccak256(token) !== id) throw new HttpError(403, "The token does not belong to this agent list.");
  if (revision > 0) return { saved: await updateAgentList(call.db, id, revision, sealed) };
  if (!agent) throw new HttpError(400, "A new list needs the name of one of your agents.");
  await requireNameAccess(call, agent);
  return { saved: await createAgentList(call.db, id, agent, sealed) };
});
