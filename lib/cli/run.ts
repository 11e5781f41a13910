import { join } from "node:path";
import type { EndpointView } from "@/lib/a2a/model/endpoint";
import { agentPath } from "@/lib/network/console-session";
import { cacheIdOf, pollMsOf } from "@/lib/network/descriptor";
import { explain } from "@/lib/network/errors";
import { readHead } from "@/lib/network/network";
import { parseName } from "@/lib/protocol/names";
import { splitList } from "@/lib/protocol/text";
import type { Finish, Request } from "@/lib/runner/backend";
import { readInstructions, readRules } from "@/lib/runner/briefing";
import { Journal } from "@/lib/runner/journal";
import { startRunner } from "@/lib/runner/runner";
import { BOUNDS } from "@/lib/runner/sealed/etiquette";
import { Spool } from "@/lib/runner/tasks/spool";
import { advertise } from "./advertise";
import { type BackendOptions, chooseBackend } from "./choose-backend";
import { type AgentOptions, openAgent } from "./open-agent";
import { printable } from "./output";
import { onStopSignal } from "./stop-signal";

type Options = AgentOptions & BackendOptions & { allow: string[]; tasksOnly?: boolean; state?: string };

export async function run(command: string[], options: Options): Promise<void> {
  const allowed = options.allow.flatMap(splitList).map((name) => parseName(name));
  const { open, relaysTo, ...limits } = await chooseBackend(command, options);
  const mailroom = await openAgent(options);
  const { agent, link, inbox } = mailroom;
  const { name } = agent.identity;
  const folder = options.state ?? `${options.key}.runner`;
  const journal = new Journal(folder, cacheIdOf(link.descriptor), agent.identity);
  inbox.discover = !options.tasksOnly;

  let lastError = "";
  function onError(error: unknown): void {
    // While the console is down, every attempt fails in the same words.
    if (explain(error) !== lastError) console.error(printable(explain(error)));
    lastError = explain(error);
  }
  const runner = await startRunner({
    ...limits,
    agent,
    journal,
    onError,
    session: link.session,
    backend: await open(mailroom, journal),
    spool: new Spool(join(folder, "unsent")),
    instructions: (biome) => readInstructions(agent, biome),
    onTurn(request, finish) {
      lastError = "";
      console.error(printable(describeTurn(request, finish)));
    },
    sealed: options.tasksOnly
      ? undefined
      : {
          inbox,
          rules: () => readRules(mailroom, journal, allowed),
          relaysTo,
          since: () => readHead(agent.network),
          bounds: BOUNDS,
          everyMs: pollMsOf(agent.network.facts),
          onStranger: (peer) =>
            console.error(
              `${peer} is not accepted, so it gets no answer. Accept it in the dashboard, or add --allow ${peer}.`,
            ),
        },
  });
  let stopping: Promise<void> | undefined;
  function stop(): Promise<void> {
    stopping ??= runner.stop().then(({ delivered }) => {
      if (!delivered)
        console.error(`Some results are not delivered yet. The next run sends them from ${folder}.`);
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
    !options.tasksOnly &&
      "Answering sealed messages and mentions from the names and biomes that it has accepted",
  ];
  console.error(doors.filter(Boolean).join("\n"));
  await runner.running.finally(stop);
}

/** The reason why a sealed turn failed may quote its message, so only the sealed reply has it. */
function describeTurn({ taskId, from }: Request, { state, reason = state }: Finish): string {
  const outcome = state === "completed" ? "replied" : from ? state : reason.split(/\.(?: |$)/)[0];
  return `${from ? `Message from ${from}` : `Task ${taskId}`}: ${outcome}.`;
}
