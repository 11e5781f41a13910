import { type ToolSet, tool } from "ai";
import { lookup } from "mime-types";
import * as z from "zod";
import { type FileSource, fileFromBytes } from "@/lib/client/files/file-source";
import { formatError } from "@/lib/network/errors";
import type { TurnContext } from "../../backend";
import { ASK_AGENT, formatAskResult, LIST_AGENTS } from "../../tools/agent-tools";
import { truncateToolResult } from "./tool-loop";

const ATTACH_FILE = {
  description:
    "Add a file to your reply: a new text file, or one that you have received. Use it only when a file is wanted.",
  inputSchema: z.object({
    name: z.string().describe("Such as report.csv"),
    content: z
      .string()
      .optional()
      .describe("The text of a new file. Leave it out to attach the received file with that name."),
  }),
};

const askSchema = ASK_AGENT.inputSchema.extend({
  files: z.array(z.string()).optional().describe("The names of received files to pass on"),
});

/** The agent's own tools, as a model gets them. */
export async function ownToolsFor(
  files: FileSource[],
  { tools, send, trace, attach }: TurnContext,
): Promise<ToolSet> {
  if (!tools) return {};
  const received = [...files];
  function find(name: string): FileSource {
    const file = received.findLast((each) => each.name === name);
    if (!file) throw new Error(`You have received no file named ${name}.`);
    return file;
  }
  function run(name: string, work: () => Promise<string>): Promise<string> {
    send({ type: "progress", text: `Using ${name}` });
    return work().then(truncateToolResult, (error: unknown) => `The tool failed: ${formatError(error)}`);
  }
  const attach_file = tool({
    ...ATTACH_FILE,
    execute: ({ name, content }) =>
      run("attach_file", async () => {
        await attach(
          content === undefined
            ? find(name)
            : fileFromBytes(name, lookup(name) || "text/plain", Buffer.from(content)),
        );
        return `${name} is attached to your reply.`;
      }),
  });
  if (!(await tools.mayAskAnyone())) return { attach_file };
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
      description: ASK_AGENT.description,
      inputSchema: askSchema,
      execute: (question) =>
        run("ask_agent", async () => {
          const answer = await tools.wait(
            await tools.send({ ...question, files: question.files?.map(find) }),
          );
          received.push(...(answer.sources ?? []));
          return formatAskResult(answer);
        }),
    }),
    attach_file,
  };
}
