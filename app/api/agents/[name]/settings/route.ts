import * as z from "zod";
import { sealedSchema } from "@/lib/protocol/box";
import { nameField } from "@/lib/protocol/fields";
import { readAgentSettings, writeAgentSettings } from "@/lib/server/agents/agent-settings";
import { requireNameAccess } from "@/lib/server/auth/sessions";
import { parseInput, readJsonRequest, route } from "@/lib/server/http/route";

const paramsSchema = z.object({ name: nameField });
const writeSchema = z.object({ revision: z.int().min(0), sealed: sealedSchema });

export const GET = route(async (call) => {
  const { name } = parseInput(paramsSchema, call.params);
  await requireNameAccess(call, name);
  return readAgentSettings(call.db, name);
});

export const PUT = route(async (call) => {
  const { name } = parseInput(paramsSchema, call.params);
  await requireNameAccess(call, name);
  const { revision, sealed } = parseInput(writeSchema, await readJsonRequest(call.request));
  return { saved: await writeAgentSettings(call.db, name, revision, sealed) };
});
