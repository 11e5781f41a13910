import * as z from "zod";
import { parseAnswer } from "@/lib/network/console-request";
import { type AgentOptions, openAgent } from "./open-agent";
import { printJson } from "./output";

const createdSchema = z.object({ id: z.string(), label: z.string(), token: z.string(), url: z.string() });

export async function createToken(
  label: string,
  options: AgentOptions & { replyWindow?: number },
): Promise<void> {
  const { agent, link } = await openAgent(options);
  const path = `/api/agents/${encodeURIComponent(agent.identity.name)}/tokens`;
  const json = { label, replyWindow: options.replyWindow };
  const created = await parseAnswer(createdSchema, await link.session.request(agent.signer, path, { json }));
  if (options.json) return printJson(created);
  console.error(`This token is for ${created.url}. It is shown only once.`);
  console.log(created.token);
}
