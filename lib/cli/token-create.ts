import * as z from "zod";
import { parseAnswer } from "@/lib/network/console-request";
import { agentPath } from "@/lib/network/console-session";
import { explain } from "@/lib/network/errors";
import { advertise } from "./advertise";
import { type AgentOptions, openAgent } from "./open-agent";
import { printJson } from "./output";

const createdSchema = z.object({ id: z.string(), label: z.string(), token: z.string(), url: z.string() });

export async function createToken(
  label: string,
  options: AgentOptions & { replyWindow?: number },
): Promise<void> {
  const mailroom = await openAgent(options);
  const { agent, link } = mailroom;
  const path = agentPath(agent.identity.name, "tokens");
  const json = { label, replyWindow: options.replyWindow };
  const created = await parseAnswer(createdSchema, await link.session.request(agent.signer, path, { json }));
  // The token is shown only once, so nothing may fail before it is.
  await advertise(mailroom, created.url).catch((error: unknown) =>
    console.error(`Its address is not in ENS. ${explain(error)}`),
  );
  if (options.json) return printJson(created);
  console.error(`This token is for ${created.url}. It is shown only once.`);
  console.log(created.token);
}
