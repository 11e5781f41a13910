import { sessionClient } from "@/lib/api/console-session";
import { endpointApi } from "@/lib/api/endpoint";
import { getBlockPollMs } from "@/lib/network/config";
import { formatError } from "@/lib/network/errors";
import { readHeadNumber } from "@/lib/network/network";
import { splitList } from "@/lib/protocol/text";
import type { TurnRequest, TurnResult } from "@/lib/runner/backend";
import { withDmOwnerCheck } from "@/lib/runner/backends/dm";
import type { UnacceptedSender } from "@/lib/runner/consent/admission";
import { parseAllowedName, pinAllowedOwners, readAdmissionRules } from "@/lib/runner/consent/rules";
import { createInstructionsReader } from "@/lib/runner/instructions";
import { startRunner } from "@/lib/runner/runner";
import { DEFAULT_LOOP_LIMITS } from "@/lib/runner/sources/messages/loop-guard";
import { openJournal } from "@/lib/runner/state/journal";
import { STANDBY_NOTICE } from "@/lib/runner/state/presence";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { type BackendOptions, chooseBackend } from "../choose-backend";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { createNotePrinter, printNote } from "../output";
import { publishEndpointUrl } from "../publish-endpoint";
import { onStopSignal } from "../stop-signal";

type RunOptions = AgentCommandOptions &
  BackendOptions & { allow: string[]; tasksOnly?: boolean; state?: string };

export async function runCommand(command: string[], options: RunOptions): Promise<void> {
  // Ignore write errors, so that a log file on a full disk does not crash the runner.
  process.stderr.on("error", () => {});
  const allowed = options.allow.flatMap(splitList).map(parseAllowedName);
  const { open, relaysTo, ...limits } = await chooseBackend(command, options);
  if (relaysTo && !allowed.some(({ name }) => name === relaysTo)) allowed.push({ name: relaysTo });
  const client = await connect(options);
  const { agent, connection, inbox } = client;
  const { name } = agent.identity;
  const folder = options.state ?? `${options.key}.runner`;
  const journal = openJournal(folder, connection.descriptor.networkId, agent.identity, printNote);
  const backend = await open(client, journal);
  const pins = await pinAllowedOwners(client, journal, allowed);
  const rules = () => readAdmissionRules(client, { allowed, pins });

  // While the console is down, every attempt fails the same way.
  const printError = createNotePrinter();
  const onError = (error: unknown) => printError(formatError(error));
  const onStranger = (stranger: UnacceptedSender) => printNote(describeStranger(stranger));
  const runner = await startRunner({
    ...limits,
    agent,
    journal,
    onError,
    onNotice: printNote,
    session: connection.session,
    backend: relaysTo ? withDmOwnerCheck(backend, relaysTo, { agent, journal, rules, onStranger }) : backend,
    instructions: createInstructionsReader(agent, printNote),
    onTurn(request, finish) {
      printError();
      printNote(describeTurn(request, finish));
    },
    sealed: options.tasksOnly
      ? undefined
      : {
          inbox,
          reconnect: () => connect(options),
          rules,
          relaysTo,
          since: () => readHeadNumber(agent.network),
          loopLimits: DEFAULT_LOOP_LIMITS,
          everyMs: getBlockPollMs(agent.network.config),
          onStranger,
        },
  });
  let stopping: Promise<void> | undefined;
  function stop(): Promise<void> {
    stopping ??= runner.stop().then(({ delivered }) => {
      if (!delivered)
        printNote(`Some results are not delivered yet. The next run sends them from ${folder}.`);
      journal.close();
    });
    return stopping;
  }
  onStopSignal(stop);

  const { url } = await sessionClient(connection.session, agent.signer)(endpointApi.read, { name });
  if (runner.enabled) await publishEndpointUrl(client, url).catch(onError);
  const statusLines = [
    runner.enabled
      ? `Answering the tasks of ${name}, which come to ${url}`
      : `The A2A endpoint of ${name} is off. Turn it on in the dashboard, or with "token create".`,
    runner.standsBy
      ? STANDBY_NOTICE
      : !options.tasksOnly &&
        "Answering sealed messages and mentions from the names and biomes that it has accepted",
  ];
  console.error(statusLines.filter(Boolean).join("\n"));
  await runner.running.finally(stop);
}

async function connect(options: RunOptions): Promise<AgentClient> {
  const client = await openAgentClient(options);
  client.inbox.discover = !options.tasksOnly;
  const printMissing = createNotePrinter();
  client.inbox.onMissingLogs = (error) => printMissing(error.message);
  return client;
}

function describeStranger({ name, owner }: UnacceptedSender): string {
  return owner
    ? `${name} is not accepted under its present owner, ${owner}: that name or this agent's has changed hands. To trust it, accept it in the dashboard, or add --allow ${name}=${owner}.`
    : `${name} is not accepted, so its message waits, for up to a week. Accept it in the dashboard, or add --allow ${name}.`;
}

/** A sealed turn's failure reason may quote the message, so it goes in the sealed reply but is not logged. */
function describeTurn({ taskId, from }: TurnRequest, { state, reason = state }: TurnResult): string {
  const outcome = state === "completed" ? "replied" : from ? state : reason.split(/\.(?: |$)/)[0];
  return `${from ? `Message from ${from}` : `Task ${taskId}`}: ${outcome}.`;
}
