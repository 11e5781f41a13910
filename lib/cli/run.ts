import type { EndpointView } from "@/lib/a2a/model/endpoint";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import { agentPath } from "@/lib/network/console-session";
import { pollMsOf } from "@/lib/network/descriptor";
import { explain } from "@/lib/network/errors";
import { readHead } from "@/lib/network/network";
import { splitList } from "@/lib/protocol/text";
import type { Finish, Request } from "@/lib/runner/backend";
import { withOwnerCheck } from "@/lib/runner/backends/dm-owner";
import { instructionsReader } from "@/lib/runner/briefing";
import { openJournal } from "@/lib/runner/journal";
import { STANDING_BY } from "@/lib/runner/presence";
import { parseAllowance, pinAllowances, readRules } from "@/lib/runner/rules";
import { startRunner } from "@/lib/runner/runner";
import type { Stranger } from "@/lib/runner/sealed/admission";
import { BOUNDS } from "@/lib/runner/sealed/etiquette";
import { advertise } from "./advertise";
import { type BackendOptions, chooseBackend } from "./choose-backend";
import { type AgentOptions, openAgent } from "./open-agent";
import { printable } from "./output";
import { onStopSignal } from "./stop-signal";

type Options = AgentOptions & BackendOptions & { allow: string[]; tasksOnly?: boolean; state?: string };

const say = (text: string): void => console.error(printable(text));

export async function run(command: string[], options: Options): Promise<void> {
  // Ignore write errors, so that a log file on a full disk does not crash the runner.
  process.stderr.on("error", () => {});
  const allowed = options.allow.flatMap(splitList).map(parseAllowance);
  const { open, relaysTo, ...limits } = await chooseBackend(command, options);
  if (relaysTo && !allowed.some(({ name }) => name === relaysTo)) allowed.push({ name: relaysTo });
  const mailroom = await connect(options);
  const { agent, link, inbox } = mailroom;
  const { name } = agent.identity;
  const folder = options.state ?? `${options.key}.runner`;
  const journal = openJournal(folder, link.descriptor.networkId, agent.identity, say);
  const backend = await open(mailroom, journal);
  const pins = await pinAllowances(mailroom, journal, allowed);
  const rules = () => readRules(mailroom, { allowed, pins });

  let lastError = "";
  function onError(error: unknown): void {
    // Print a repeated error only once: while the console is down, every attempt fails the same way.
    if (explain(error) !== lastError) say(explain(error));
    lastError = explain(error);
  }
  const onStranger = (stranger: Stranger) => say(describeStranger(stranger));
  const runner = await startRunner({
    ...limits,
    agent,
    journal,
    onError,
    onNotice: say,
    session: link.session,
    backend: relaysTo ? withOwnerCheck(backend, relaysTo, { agent, journal, rules, onStranger }) : backend,
    instructions: instructionsReader(agent, say),
    onTurn(request, finish) {
      lastError = "";
      say(describeTurn(request, finish));
    },
    sealed: options.tasksOnly
      ? undefined
      : {
          inbox,
          reconnect: () => connect(options),
          rules,
          relaysTo,
          since: () => readHead(agent.network),
          bounds: BOUNDS,
          everyMs: pollMsOf(agent.network.facts),
          onStranger,
        },
  });
  let stopping: Promise<void> | undefined;
  function stop(): Promise<void> {
    stopping ??= runner.stop().then(({ delivered }) => {
      if (!delivered) say(`Some results are not delivered yet. The next run sends them from ${folder}.`);
      journal.close();
    });
    return stopping;
  }
  onStopSignal(stop);

  const { url }: EndpointView = await (
    await link.session.request(agent.signer, agentPath(name, "endpoint"))
  ).json();
  if (runner.enabled) await advertise(mailroom, url).catch(onError);
  const doors = [
    runner.enabled
      ? `Answering the tasks of ${name}, which come to ${url}`
      : `The A2A endpoint of ${name} is off. Turn it on in the dashboard, or with "token create".`,
    runner.standsBy
      ? STANDING_BY
      : !options.tasksOnly &&
        "Answering sealed messages and mentions from the names and biomes that it has accepted",
  ];
  console.error(doors.filter(Boolean).join("\n"));
  await runner.running.finally(stop);
}

async function connect(options: Options): Promise<Mailroom> {
  const mailroom = await openAgent(options);
  mailroom.inbox.discover = !options.tasksOnly;
  let missingLogs: Error | undefined;
  mailroom.inbox.onMissingLogs = (error) => {
    if (error !== missingLogs) say(error.message);
    missingLogs = error;
  };
  return mailroom;
}

function describeStranger({ name, owner }: Stranger): string {
  return owner
    ? `${name} is not accepted under its present owner, ${owner}: that name or this agent's has changed hands. To trust it, accept it in the dashboard, or add --allow ${name}=${owner}.`
    : `${name} is not accepted, so its message waits, for up to a week. Accept it in the dashboard, or add --allow ${name}.`;
}

/** A sealed turn's failure reason may quote the message, so it goes in the sealed reply but is not logged. */
function describeTurn({ taskId, from }: Request, { state, reason = state }: Finish): string {
  const outcome = state === "completed" ? "replied" : from ? state : reason.split(/\.(?: |$)/)[0];
  return `${from ? `Message from ${from}` : `Task ${taskId}`}: ${outcome}.`;
}
