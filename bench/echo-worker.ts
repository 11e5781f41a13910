// Runs the real runner with an echo back end. Given a chunk length, it streams its reply in chunks.
import { textOfParts } from "@/lib/a2a/task/message";
import { openAgentClient } from "@/lib/cli/open-agent";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import type { Backend } from "@/lib/runner/backend";
import { startRunner } from "@/lib/runner/runner";
import { openJournal } from "@/lib/runner/state/journal";

const [key = "", chunkLength] = process.argv.slice(2);

const runTurn: Backend["runTurn"] = async ({ parts }, { send }) => {
  if (!chunkLength) return { state: "completed", text: textOfParts(parts) };
  for (const text of textOfParts(parts).match(new RegExp(`.{1,${chunkLength}}`, "gs")) ?? []) {
    send({ type: "text", text });
    // A progress event between chunks stops the runner from merging them.
    send({ type: "progress", text: "Writing" });
  }
  return { state: "completed" };
};

const client = await openAgentClient({ key });
const { agent, connection } = client;
const events = new ConsoleEvents(connection, "runner");
const runner = await startRunner({
  agent,
  session: connection.session,
  events,
  journal: openJournal(`${key}.runner`, connection.descriptor.networkId, agent.identity),
  concurrency: 64,
  backend: { runTurn },
  readSettings: () => client.readSettings(),
  onError: console.error,
});
events.follow([agent.identity.name]);
console.log("Ready: worker");
await runner.running;
