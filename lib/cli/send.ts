import { isBiome } from "@/lib/network/ens-records";
import { LIMITS } from "@/lib/protocol/limits";
import { parseName } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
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

/** It stops just past the limit, so an endless input is refused and not read. */
async function readStandardInput(): Promise<string> {
  if (process.stdin.isTTY) console.error("Type the message, then press Ctrl-D.");
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > LIMITS.textBytes) break;
  }
  if (text === "") throw new Error("There is no text to send. Give it as an argument, or on standard input.");
  return text;
}
