import type { McpServer, ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod";
import { MAX_LISTED_CALLS, type PeerCallView } from "@/lib/api/peers";
import {
  formatGuardNotes,
  formatTaskResult,
  type PeerClient,
  type TaskWaitOptions,
} from "@/lib/runner/tools/peer-client";
import { describeSavedFile, saveFilesTo } from "@/lib/sdk/node-files";
import { NamedFolders, pathsField } from "./folders";
import {
  createProgressSender,
  DEFAULT_MAX_WAIT_SECONDS,
  READ_ONLY,
  type ToolResult,
  text,
  tool,
} from "./results";

const NEXT_STEP_HINTS: Partial<Record<PeerCallView["state"], string>> = {
  working:
    "The peer is still working, and the result will be kept. Call a2a_task with this id to wait for it.",
  "input-required": "The peer asks for more. Answer with a2a_call, and this id as task_id.",
};

/** With a folder, the task's files are saved there. Without one, those that came inline are returned. */
async function taskResult(peerClient: PeerClient, view: PeerCallView, folder?: string): Promise<ToolResult> {
  const { id, peer, state, note } = view;
  const heading = `[Task ${id} with ${peer}: ${state}]`;
  const saved = folder === undefined ? [] : ((await saveFilesTo(folder, peerClient.filesOf(view))) ?? []);
  const paths = saved.map(describeSavedFile);
  const lines = [
    heading,
    ...formatGuardNotes(view),
    formatTaskResult(view),
    ...paths,
    note,
    NEXT_STEP_HINTS[state],
  ];
  const { content } = text(lines.filter(Boolean).join("\n\n"));
  return {
    content: [...content, ...(folder === undefined ? inlineFilesOf(view) : [])],
    isError: state === "failed" || state === "rejected",
  };
}

function inlineFilesOf({ id, artifacts }: PeerCallView): ToolResult["content"] {
  return artifacts
    .flatMap(({ parts }) => parts)
    .flatMap(({ raw, filename = "file", mediaType: mimeType }, index): ToolResult["content"] => {
      if (raw === undefined) return [];
      // A2A takes either base64 alphabet, and MCP only the standard one.
      const data = Buffer.from(raw, "base64").toString("base64");
      if (mimeType && /^image\/(png|jpeg|gif|webp)$/.test(mimeType))
        return [{ type: "image", data, mimeType }];
      const uri = `a2a://tasks/${id}/${index}/${encodeURIComponent(filename.replace(/\p{Cs}/gu, ""))}`;
      return [{ type: "resource", resource: { uri, mimeType, blob: data } }];
    });
}

/** Wait options that end before the MCP client times out, and report progress if the client asked for it. */
function waitOptionsFor(context: ServerContext, maxWait: number, timeout?: number): TaskWaitOptions {
  const sendProgress = createProgressSender(context);
  const onWorking =
    sendProgress &&
    (({ id, note }: PeerCallView) => sendProgress(`Task ${id} is working.${note ? ` ${note}` : ""}`));
  return { timeout, onWorking, deadline: Date.now() + 1000 * maxWait, signal: context.mcpReq.signal };
}

const peer = z.string().describe("A peer's name from a2a_list, an ENS name, or a URL");
const timeout = z.number().min(0).max(86_400);

export function addPeerTools(
  server: McpServer,
  peerClient: PeerClient,
  maxWait = DEFAULT_MAX_WAIT_SECONDS,
  folders = new NamedFolders(),
): void {
  server.registerTool(
    "a2a_list",
    {
      description: "List the A2A agents that are configured as this agent's peers.",
      inputSchema: z.object({}),
      annotations: READ_ONLY,
    },
    tool(async () => text(await peerClient.list())),
  );
  server.registerTool(
    "a2a_discover",
    {
      description: "Read an A2A agent's card: what it is, its skills, and any problems with it.",
      inputSchema: z.object({ peer }),
      annotations: READ_ONLY,
    },
    tool(async (input) => {
      const found = await peerClient.discover(input.peer);
      return { ...text(found), isError: !found.card };
    }),
  );
  server.registerTool(
    "a2a_call",
    {
      description:
        "Give an A2A agent a task, and wait for its answer. A task that outlasts the time-out goes on, and a2a_task gets its result.",
      inputSchema: z.object({
        peer: peer.optional(),
        message: z.string().describe("The task. A credential in it is taken out, and the result says so."),
        files: pathsField,
        task_id: z
          .string()
          .optional()
          .describe(
            "In place of peer: an earlier task, to answer its question or go on with its conversation",
          ),
        timeout: timeout
          .optional()
          .describe(`Seconds to wait for the answer. No call waits over ${maxWait}.`),
      }),
    },
    tool(async (input, context) => {
      const call = { peer: input.peer, continues: input.task_id, text: input.message };
      const waitOptions = waitOptionsFor(context, maxWait, input.timeout);
      const view = await peerClient.call(call, waitOptions, await folders.open(input.files));
      return taskResult(peerClient, view, folders.saveTo);
    }),
  );
  server.registerTool(
    "a2a_task",
    {
      description: "Get the state and the result of a task that a2a_call started, or cancel it.",
      inputSchema: z.object({
        task_id: z.string(),
        timeout: timeout
          .default(30)
          .describe(`Seconds to wait for it to end. No call waits over ${maxWait}.`),
        cancel: z.boolean().default(false),
      }),
    },
    tool(async (input, context) => {
      const waitOptions = waitOptionsFor(context, maxWait, input.timeout);
      const id = input.task_id.trim();
      if (input.cancel) await peerClient.cancel(id);
      return taskResult(peerClient, await peerClient.waitForTask(id, waitOptions), folders.saveTo);
    }),
  );
  server.registerTool(
    "a2a_tasks",
    {
      description:
        "List the tasks that this agent has given to peers, newest first, with their ids and states.",
      inputSchema: z.object({
        limit: z.int().min(1).max(MAX_LISTED_CALLS).default(20),
        before: z.string().optional().describe("List the tasks that are older than the one with this id"),
      }),
      annotations: READ_ONLY,
    },
    tool(async (input) => text(await peerClient.listTasks(input))),
  );
}
