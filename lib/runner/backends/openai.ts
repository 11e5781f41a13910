import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import * as z from "zod";
import { open, readJson, retryAfterMs } from "@/lib/a2a/guards/outgoing";
import { explain } from "@/lib/network/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { type Assignment, type Backend, type Finish, TurnError, type Workbench } from "../backend";

const TRIES = 5;
const LONGEST_PAUSE_MS = 60_000;

const errorField = z.union([z.string(), z.object({ message: z.string(), code: z.unknown().optional() })]);
const errorSchema = z.object({ error: errorField });
const contentField = z.object({ content: z.string().nullish(), refusal: z.string().nullish() }).nullish();
/** A chunk of a stream, or the whole answer of a server that does not stream. */
const chunkSchema = z.object({
  choices: z
    .array(z.object({ delta: contentField, message: contentField, finish_reason: z.string().nullish() }))
    .nullish(),
  error: errorField.nullish(),
});
const toolSchema = z.object({ tool: z.string(), status: z.literal("running") });
const modelsSchema = z.object({ data: z.array(z.object({ id: z.string() })) });

const CUT_SHORT: Record<string, string> = {
  length: "The model used up its budget before it had finished.",
  content_filter: "The model's content filter stopped the reply.",
  tool_calls: "The model asked for a tool, and the runner has none.",
};

type Server = { url: string; key?: string };

const messageOf = (error: z.infer<typeof errorField>): string =>
  typeof error === "string" ? error : error.message;

/** The base of the API, from its address with or without `/v1` or `/chat/completions`. */
export function apiBase(url: URL): string {
  return url.origin + (url.pathname.replace(/(\/chat\/completions)?\/*$/, "") || "/v1");
}

/** The server's only model. With several, the user must choose. */
export async function onlyModel(server: Server): Promise<string> {
  const response = await request(server, "models", { signal: AbortSignal.timeout(30_000) }).catch(
    (error: unknown) => {
      throw new Error(
        `The models cannot be listed. ${explain(error)} If the server has no list, name one with --model.`,
      );
    },
  );
  const ids = modelsSchema.safeParse(await readJson(response)).data?.data.map(({ id }) => id) ?? [];
  if (ids[0] && ids.length === 1) return ids[0];
  throw new Error(
    `Name a model with --model.${ids.length > 0 ? ` The server has ${ids.slice(0, 8).join(", ")}.` : ""}`,
  );
}

/** A streaming chat-completions server. With `session`, every turn goes into that session of a Hermes Agent. */
export function openAiBackend({
  model,
  session,
  ...server
}: Server & { model: string; session?: string }): Backend {
  return {
    async take(assignment, workbench) {
      const response = await request(server, "chat/completions", {
        signal: workbench.signal,
        // A Hermes Agent keeps a session's history itself. Other servers ignore this, and read the messages.
        headers: { "x-hermes-session-id": session ?? `hermes-console-${assignment.contextId}` },
        body: JSON.stringify({ model, stream: true, messages: messagesOf(assignment) }),
      });
      return readReply(response, workbench.send).finally(() => response.destroy());
    },
  };
}

function messagesOf({ instructions, history, prompt }: Assignment): object[] {
  return [
    ...(instructions ? [{ role: "system", content: instructions }] : []),
    ...history.map(({ role, text }) => ({ role: role === "agent" ? "assistant" : role, content: text })),
    { role: "user", content: prompt },
  ];
}

/** Only a 429 or a 503 is tried again, since after anything else an agent's tools may have run. */
async function request(
  { url, key }: Server,
  path: string,
  { headers, ...rest }: { signal: AbortSignal; headers?: Record<string, string>; body?: string },
): Promise<IncomingMessage> {
  for (let tries = 1; ; tries++) {
    const response = await open({
      ...rest,
      url: `${url}/${path}`,
      headers: { ...headers, ...(key && { authorization: `Bearer ${key}` }) },
      allowPrivate: true,
    }).catch((error: unknown) => {
      throw new TurnError(`The model's server cannot be reached. ${explain(error)}`);
    });
    const status = response.statusCode ?? 0;
    if (status === 200) return response;
    const error = errorSchema.safeParse(await readJson(response)).data?.error;
    const pause = Number(response.headers["retry-after-ms"]) || (retryAfterMs(response) ?? 500 * 2 ** tries);
    const spent = typeof error === "object" && error.code === "insufficient_quota";
    if (![429, 503].includes(status) || spent || tries === TRIES || pause > LONGEST_PAUSE_MS) {
      // A refusal of a key may quote the key.
      const why = status === 401 ? "Check OPENAI_API_KEY." : error ? messageOf(error) : "";
      throw new TurnError(`The model's server answered with status ${status}. ${why}`.trim());
    }
    await sleep(pause, undefined, { signal: rest.signal });
  }
}

async function readReply(response: IncomingMessage, send: Workbench["send"]): Promise<Finish> {
  let ending: string | undefined;
  for await (const { event, data } of eventsOf(response)) {
    if (data === "[DONE]") return finishOf(ending ?? "stop");
    if (event === "hermes.tool.progress") {
      // Only the tool's name. Its arguments are the agent's private context.
      const tool = toolSchema.safeParse(JSON.parse(data)).data?.tool;
      if (tool) send({ type: "progress", text: `Using ${tool}` });
    }
    if (event && event !== "message" && event !== "error") continue;
    const { choices, error } = chunkSchema.parse(JSON.parse(data));
    const [choice] = choices ?? [];
    const { content, refusal } = choice?.delta ?? choice?.message ?? {};
    if (content || refusal) send({ type: "text", text: content || refusal || "" });
    ending = choice?.finish_reason ?? ending;
    if (error)
      return {
        state: "failed",
        reason: `${CUT_SHORT[ending ?? ""] ?? "The model's server failed."} ${messageOf(error)}`,
      };
  }
  return ending ? finishOf(ending) : { state: "failed", reason: "The model's server broke off its reply." };
}

const finishOf = (ending: string): Finish =>
  ["stop", "eos", "end_turn"].includes(ending)
    ? { state: "completed" }
    : { state: "failed", reason: CUT_SHORT[ending] ?? `The model stopped with the reason "${ending}".` };

async function* eventsOf(response: IncomingMessage): AsyncGenerator<EventSourceMessage> {
  if (!response.headers["content-type"]?.includes("text/event-stream")) {
    yield { data: JSON.stringify((await readJson(response)) ?? {}) };
    return;
  }
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event), maxBufferSize: LIMITS.outputBytes });
  try {
    for await (const text of response.setEncoding("utf8")) {
      parser.feed(text);
      yield* events.splice(0);
    }
  } catch {
    // A stream that is cut has no ending, which is what the turn then fails with.
  }
}
