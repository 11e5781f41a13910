import which from "which";
import { endpointPath } from "@/lib/a2a/model/endpoint";
import { animaOf } from "@/lib/client/texts/publish";
import { currentText } from "@/lib/client/texts/versions";
import { explain } from "@/lib/network/errors";
import { commandBackend } from "@/lib/runner/command";
import { Runner } from "@/lib/runner/runner";
import { Spool } from "@/lib/runner/spool";
import { type AgentOptions, openAgent } from "./open-agent";
import { printable } from "./output";
import { onStopSignal } from "./stop-signal";

type Options = AgentOptions & { concurrency: number; timeout?: number; env: string[] };

/** What nearly every program needs in order to start. */
const ALWAYS_PASSED = ["PATH", "HOME", "LANG", "TMPDIR"];

export async function run([command, ...args]: string[], options: Options): Promise<void> {
  if (!command)
    throw new Error("Name the program to run after --, as in: run --key FILE -- python3 agent.py");
  if (!(await which(command, { nothrow: true })))
    throw new Error(
      `There is no program "${command}" that can be run here. A script needs its interpreter before it, or an executable path such as ./agent.py.`,
    );
  const env = environmentOf(options.env);
  const { agent, link } = await openAgent(options);
  const { name } = agent.identity;
  const instructions = async () => currentText(await animaOf(agent).versions(), "The Anima");

  const spool = new Spool(`${options.key}.unsent`);
  let lastError = "";
  const runner = new Runner({
    session: link.session,
    signer: agent.signer,
    agent: name,
    backend: commandBackend({ command, args, env, instructions }),
    concurrency: options.concurrency,
    timeoutSeconds: options.timeout,
    spool,
    onError(error) {
      // While the console is down, every attempt fails in the same words.
      if (explain(error) !== lastError) console.error(printable(explain(error)));
      lastError = explain(error);
    },
    onTurn({ taskId }, { state, reason }) {
      lastError = "";
      // Only the first sentence, since the program's own words may be private.
      console.error(
        `Task ${taskId}: ${state === "completed" ? "replied" : (reason ?? state).split(/\.(?: |$)/)[0]}.`,
      );
    },
  });
  onStopSignal(async () => {
    await runner.stop();
    if (spool.inUse)
      console.error(`Some results are not delivered yet. The next run sends them from ${spool.folder}.`);
  });
  const { enabled } = await runner.connect();
  const address = `${new URL(link.descriptor.rpcUrl).origin}${endpointPath(name)}/`;
  console.error(
    enabled
      ? `Answering the tasks of ${name}, which come to ${address}`
      : `The A2A endpoint of ${name} is off. Turn it on in the dashboard, or with "token create".`,
  );
  await runner.run().finally(() => runner.stop());
}

function environmentOf(wanted: string[]): Record<string, string | undefined> {
  const chosen = wanted.map((entry) => {
    const [name = "", ...value] = entry.split("=");
    if (value.length === 0 && process.env[name] === undefined)
      throw new Error(`--env ${name}: that variable is not set.`);
    return [name, value.length > 0 ? value.join("=") : process.env[name]];
  });
  return Object.fromEntries([...ALWAYS_PASSED.map((name) => [name, process.env[name]]), ...chosen]);
}
