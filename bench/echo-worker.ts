// Runs the real runner with an echo back end. Given a chunk length, it streams its reply in chunks.
import { textOf } from "@/lib/a2a/model/message";
import { openAgent } from "@/lib/cli/open-agent";
import type { Backend } from "@/lib/runner/backend";
import { openJournal } from "@/lib/runner/journal";
import { startRunner } from "@/lib/runner/runner";

const [key = "", chunkLength] = process.argv.slice(2);

const take: Backend["take"] = async ({ parts }, { send }) => {
  if (!chunkLength) return { state: "completed", text: textOf(parts) };
  for (const text of textOf(parts).match(new RegExp(`.{1,${chunkLength}}`, "gs")) ?? []) {
    send({ type: "text", text });
    // A progress event between chunks stops the runner from merging them.
    send({ type: "progress", text: "Writing" });
  }
  return { state: "completed" };
};

const { agent, link } = await openAgent({ key });
const runner = await startRunner({
  agent,
  session: link.session,
  journal: openJournal(`${key}.runner`, link.descriptor.networkId, agent.identity),
  concurrency: 64,
  backend: { take },
  instructions: async () => "",
  onError: console.error,
});
console.log("Ready: worker");
await runner.running;
