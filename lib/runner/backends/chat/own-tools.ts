import { type ToolSet, tool } from "ai";
import { formatError } from "@/lib/network/errors";
import type { TurnContext } from "../../backend";
import { ASK_AGENT, formatAskResult, LIST_AGENTS } from "../../tools/agent-tools";
import { truncateToolResult } from "./tool-loop";

/** The agent's own tools, as a model gets them. */
export async function ownToolsFor({ tools, send, trace }: TurnContext): Promise<ToolSet> {
  if (!tools || !(await tools.mayAskAnyone())) return {};
  function run(name: string, work: () => Promise<string>): Promise<string> {
    send({ type: "progress", text: `Using ${name}` });
    return work().then(truncateToolResult, (error: unknown) => `The tool failed: ${formatError(error)}`);
  }
  return {
    list_agents: tool({
      ...LIST_AGENTS,
      execute: () =>
        run("list_agents", async () => {
          const span = trace.startSpan({ kind: "tool", name: "list_agents" });
          const list = JSON.stringify(await tools.list());
          span.end("completed", list);
          return list;
        }),
    }),
    ask_agent: tool({
      ...ASK_AGENT,
      execute: (question) =>
        run("ask_agent", async () => formatAskResult(await tools.wait(await tools.send(question)))),
    }),
  };
}
