// An echo function behind the real runner, in a process of its own.
import { textOf } from "@/lib/a2a/model/message";
import { openAgent } from "@/lib/cli/open-agent";
import { Journal } from "@/lib/runner/journal";
import { startRunner } from "@/lib/runner/runner";

const key = process.argv[2] ?? "";
const { agent, link } = await openAgent({ key });
const runner = await startRunner({
  agent,
  session: link.session,
  journal: new Journal(`${key}.runner`, link.descriptor.networkId, agent.identity),
  concurrency: 64,
  backend: { take: async ({ parts }) => ({ state: "completed", text: textOf(parts) }) },
  instructions: async () => "",
  onError: console.error,
});
console.log("Ready: worker");
await runner.running;
