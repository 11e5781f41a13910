import { sessionClient } from "@/lib/api/console-session";
import { endpointApi } from "@/lib/api/endpoint";
import { splitList } from "@/lib/protocol/text";
import { parseAllowedName } from "@/lib/runner/consent/rules";
import { publishEndpointUrl } from "@/lib/runner/publish-endpoint";
import { RunnerGroup } from "@/lib/runner/runner-group";
import { STANDBY_NOTICE } from "@/lib/runner/state/presence";
import { createAgentLog } from "../agent-log";
import { type BackendOptions, chooseBackend } from "../choose-backend";
import { type AgentCommandOptions, connectAgentConsole } from "../open-agent";
import { createNotePrinter, printNote } from "../output";
import { onStopSignal } from "../stop-signal";

type RunOptions = AgentCommandOptions &
  BackendOptions & { allow: string[]; tasksOnly?: boolean; state?: string };

/** Runs a fleet of one agent, which is described by flags. */
export async function runCommand(command: string[], options: RunOptions): Promise<void> {
  // Ignore write errors, so that a log file on a full disk does not crash the runner.
  process.stderr.on("error", () => {});
  const { key: keyFile, tasksOnly, state: stateFolder = `${keyFile}.runner` } = options;
  const allowed = options.allow.flatMap(splitList).map(parseAllowedName);
  const backend = await chooseBackend(command, options);
  const [log, printMissing] = [createAgentLog(), createNotePrinter()];
  const group = new RunnerGroup(await connectAgentConsole(options), (error) => printMissing(error.message));
  const runner = await group.start({ keyFile, stateFolder, backend, allowed, tasksOnly, log });
  let stopping: Promise<void> | undefined;
  function stop(): Promise<void> {
    stopping ??= runner.stop().then(({ delivered }) => {
      if (!delivered)
        printNote(`Some results are not delivered yet. The next run sends them from ${stateFolder}.`);
      group.close();
    });
    return stopping;
  }
  onStopSignal(stop);

  const { client } = runner;
  const { identity, signer } = client.agent;
  const { name } = identity;
  const { url } = await sessionClient(client.connection.session, signer)(endpointApi.read, { name });
  if (runner.enabled) await publishEndpointUrl(client, url).catch(log.onError);
  const statusLines = [
    runner.enabled
      ? `Answering the tasks of ${name}, which come to ${url}`
      : `The A2A endpoint of ${name} is off. Turn it on in the dashboard, or with "token create".`,
    runner.standsBy
      ? STANDBY_NOTICE
      : !tasksOnly && "Answering sealed messages and mentions from the names and biomes that it has accepted",
  ];
  console.error(statusLines.filter(Boolean).join("\n"));
  await runner.running.finally(stop);
}
