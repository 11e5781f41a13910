import type { IncomingMessage } from "node:http";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import * as z from "zod";
import { parseJsonOrText, readResponseBody } from "@/lib/a2a/guards/egress";
import { formatError } from "@/lib/network/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { extractErrorMessage } from "./http";

const optionalText = z.string().nullish().catch(undefined);

const contentPart = z.union([
  z.string().transform((text) => ({ type: "text", text, thought: false })),
  z.object({ type: optionalText, text: optionalText, thought: z.unknown().optional() }),
]);

const deltaSchema = z.object({
  content: z.union([z.array(contentPart), contentPart.transform((part) => [part])]).nullish(),
  refusal: optionalText,
  reasoning_content: optionalText,
  reasoning: optionalText,
  tool_calls: z.array(z.unknown()).nullish(),
});

/** A chunk of a stream, or the whole answer of a server that does not stream. */
const chunkSchema = z.object({
  id: optionalText,
  object: optionalText,
  model: optionalText,
  choices: z
    .array(
      z.object({ delta: deltaSchema.nullish(), message: deltaSchema.nullish(), finish_reason: optionalText }),
    )
    .nullish(),
  usage: z.unknown().optional(),
  error: z.unknown().optional(),
});

const frame = (chunk: object): string => `data: ${JSON.stringify(chunk)}\n\n`;
const failure = (message: string): string => frame({ error: { message } });

/**
 * Rewrites what a server sends as the strict event stream that the AI SDK accepts. Servers also send named
 * events, errors of their own shapes, `[DONE]` with no finish reason, and one JSON body in place of a stream.
 */
export async function* normalizeChunks(
  response: IncomingMessage,
  onNamedEvent: (name: string, data: unknown) => void,
): AsyncGenerator<string> {
  let finished = false;
  for await (const { event = "message", data } of eventsOf(response)) {
    if (data.trim() === "") continue;
    if (data.trim() === "[DONE]") {
      if (!finished) yield frame({ choices: [{ finish_reason: "stop" }] });
      return;
    }
    const value = parseJsonOrText(data);
    if (event !== "message" && event !== "error") {
      onNamedEvent(event, value);
      continue;
    }
    const chunk = chunkSchema.safeParse(value).data;
    const [choice] = chunk?.choices ?? [];
    const { content, ...delta } = choice?.delta ?? choice?.message ?? {};
    const parts = content ?? [];
    const answer = parts.filter(({ type, thought }) => /^(output_)?text$/.test(type ?? "text") && !thought);
    const finish_reason = choice?.finish_reason || undefined;
    finished ||= finish_reason !== undefined;
    const text = answer.map((part) => part.text).join("");
    const choices = [{ delta: { ...delta, content: text }, finish_reason }];
    // Without an `id` field, the AI SDK would generate one.
    yield frame({ id: chunk?.id ?? "", model: chunk?.model, usage: chunk?.usage, choices });

    const media = parts.map(({ type }) => type?.match(/image|audio|video|file/)?.[0]).find(Boolean);
    if (media)
      return yield failure(`Its reply has a part of the type "${media}", which cannot be passed on.`);
    if (event === "error" || chunk?.object === "error" || chunk?.error)
      return yield failure(extractErrorMessage(value));
    // The text of a broken chunk is not quoted, since it may be reasoning.
    if (!chunk) return yield failure("It sent something that is not a chat completion.");
    if (!chunk.choices && extractErrorMessage(value)) return yield failure(extractErrorMessage(value));
  }
  if (!finished) yield failure("It broke off its reply.");
}

async function* eventsOf(response: IncomingMessage): AsyncGenerator<Omit<EventSourceMessage, "id">> {
  if (!response.headers["content-type"]?.includes("text/event-stream")) {
    const body = await readResponseBody(response).catch((error: unknown) => ({ error: formatError(error) }));
    yield { data: JSON.stringify(body) };
    yield { data: "[DONE]" };
    return;
  }
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event), maxBufferSize: LIMITS.outputBytes });
  const decoder = new TextDecoder();
  try {
    for await (const bytes of response) {
      parser.feed(decoder.decode(bytes, { stream: true }));
      yield* events.splice(0);
    }
  } catch {
    // A broken stream has no finish reason, so `normalizeChunks` reports the failure.
  }
}
