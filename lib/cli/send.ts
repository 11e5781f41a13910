import { isBiome } from "@/lib/network/ens-records";
import { parseName } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
import { readStandardInput } from "./input";
import { type AgentOptions, openAgent } from "./open-agent";
import { exitWhenPrinted, printJson } from "./output";

type Options = AgentOptions & { thread?: string; replyTo?: Root; history: boolean };

export async function send(to: string, text: string | undefined, options: Options): Promise<void> {
  const mailroom = await openAgent(options);
  const body = text ?? (await readStandardInput());
  const biome = await isBiome(mailroom.agent.network, parseName(to));
  const { thread, replyTo } = options;
  const result = await mailroom.send({ to, biome }, body, { thread, replyTo, chainHistory: options.history });
  if (options.json) printJson(result);
  else console.log(result.rootHash);
  exitWhenPrinted();
}
