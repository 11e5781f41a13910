// How a turn's program calls its tools: one JSON request and one JSON response, over a Unix socket.

import { once } from "node:events";
import { request } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { type AgentTools, questionSchema } from "./agent-tools";

export const SOCKET_VARIABLE = "HERMES_RUNNER_SOCKET";
export const TOKEN_VARIABLE = "HERMES_TURN_TOKEN";

export const toolCallSchema = z.discriminatedUnion("tool", [
  z.object({ tool: z.literal("list") }),
  questionSchema.extend({ tool: z.literal("send"), paths: z.array(z.string()) }),
  z.object({ tool: z.literal("wait"), requestId: z.string(), saveTo: z.string().optional() }),
]);
export type ToolCall = z.infer<typeof toolCallSchema>;

/** The tools of the turn that started this process. Throws if none did. */
export function connectToTurn(command: string): AgentTools {
  const { [SOCKET_VARIABLE]: socketPath, [TOKEN_VARIABLE]: token } = process.env;
  if (!socketPath || !token)
    throw new Error(
      `"${command}" needs --key <file>, except in a program that a runner has started for a turn.`,
    );

  async function call<Result>(body: ToolCall, signal?: AbortSignal): Promise<Result> {
    // The default agent would time a silent connection out.
    const options = { socketPath, signal, agent: false, method: "POST", headers: { authorization: token } };
    const [response] = await once(request(options).end(JSON.stringify(body)), "response");
    const { result, error } = (await json(response)) as { result: Result; error?: string };
    if (error !== undefined) throw new Error(error);
    return result;
  }
  return {
    list: () => call({ tool: "list" }),
    send: ({ files = [], ...question }) =>
      call({ tool: "send", ...question, paths: files.flatMap(({ path }) => path ?? []) }),
    wait: (requestId, { saveTo, signal } = {}) =>
      call({ tool: "wait", requestId, saveTo: saveTo && resolve(saveTo) }, signal),
  };
}
