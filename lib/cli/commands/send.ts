import type { SendResult } from "@/lib/client/outbox/sender";
import { isBiome } from "@/lib/network/ens/records";
import { parseName } from "@/lib/protocol/names";
import type { Root } from "@/lib/protocol/root";
import { openFileOptions } from "../file-options";
import { readStandardInput } from "../input";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { flushStdout, printResult } from "../output";

type SendOptions = AgentCommandOptions & {
  id?: string;
  thread?: string;
  replyTo?: Root;
  history: boolean;
  file: string[];
};

export async function sendCommand(to: string, text: string | undefined, options: SendOptions): Promise<void> {
  const files = await openFileOptions(options, text);
  const client = await openAgentClient(options);
  const body = text ?? (await readStandardInput({ mayBeEmpty: files.length > 0 }));
  const biome = await isBiome(client.agent.network, parseName(to));
  const { id, thread, replyTo, history: chainHistory } = options;
  async function report(result: SendResult): Promise<void> {
    printResult(options, result, result.rootHash);
    await flushStdout();
  }
  await client.send({ to, biome }, body, { id, thread, replyTo, chainHistory, files, report });
  // Exit at once: the send is now recorded as reported, so a kill and a rerun would send it twice.
  process.exit();
}
