// An echo function behind the real runner, in a process of its own.
import { textOf } from "@/lib/a2a/model/message";
import { openAgent } from "@/lib/cli/open-agent";
import { Runner } from "@/lib/runner/runner";

const { agent, link } = await openAgent({ key: process.argv[2] ?? "" });
const runner = new Runner({
  session: link.session,
  signer: agent.signer,
  agent: agent.identity.name,
  concurrency: 64,
  backend: async ({ parts }) => ({ state: "completed", text: textOf(parts) }),
  onError: console.error,
});
await runner.connect();
console.log("Ready: worker");
await runner.run();
