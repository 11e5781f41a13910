import type { SendResult } from "@/lib/client/send/sender";
import { isBiome } from "@/lib/network/ens-records";
import { parseName } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
import { readStandardInput } from "./input";
import { type AgentOptions, openAgent } from "./open-agent";
import { printed, printJson } from "./output";

type Options = AgentOptions & { id?: string; thread?: string; replyTo?: Root; history: boolean };

export async function send(to: string, text: string | undefined, options: Options): Promise<void> {
  const mailroom = await openAgent(options);
  const body = text ?? (await readStandardInput());
  const biome = await isBiome(mailroom.agent.network, parseName(to));
  const { id, thread, replyTo, history: chainHistory } = options;
  async function report(result: SendResult): Promise<void> {
    if (options.json) printJson(result);
    else console.log(result.rootHash);
    await printed();
  }
  await mailroom.send({ to, biome }, body, { id, thread, replyTo, chainHistory, report });
  // Exit at once: the send is now recorded as reported, so a kill and a rerun would send it twice.
  process.exit();
}
