import { parseEther } from "viem";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import { connectToConsole } from "@/lib/client/chain/connection";
import { parseNameOrLabel } from "@/lib/protocol/names";
import { createKeyFileAgent, ownerFromEnvironment, readInterruptedKeyFile } from "@/lib/runner/create-agent";
import { readEnvironment } from "@/lib/server/config/settings";
import type { AgentCommandOptions } from "../open-agent";
import { printResult } from "../output";

export async function agentCreateCommand(
  typedName: string,
  { key: keyFile, url, json, gas }: AgentCommandOptions & { gas?: string },
): Promise<void> {
  const name = parseNameOrLabel(typedName);
  const existingFile = readInterruptedKeyFile(name, keyFile);
  const connection = await connectToConsole(parseConsoleUrl(url ?? existingFile?.url ?? DEFAULT_CONSOLE_URL));
  const { address, keys } = await createKeyFileAgent(connection, {
    name,
    keyFile,
    owner: ownerFromEnvironment(connection.network, readEnvironment()),
    gas: gas === undefined ? undefined : parseEther(gas),
    onProgress(progress) {
      if (progress.status === "running") console.error(`${progress.steps[progress.at]?.label}…`);
    },
  });
  printResult({ json }, { name, address, publicKey: keys.publicKey, keyFile }, name);
}
