import * as z from "zod";
import { outputLimitReason } from "@/lib/a2a/task/events";
import { artifactEventSchema } from "@/lib/a2a/task/worker-protocol";
import { formatZodIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { TurnError } from "../../backend";
import { usageSchema } from "./usage";

export const WORKER_PROTOCOL_VERSION = 1;

/** What a worker may write, one to a line. docs/runner.md has the protocol. */
const frameSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello"), version: z.int() }),
  z.object({ type: z.enum(["delta", "progress", "input-required"]), text: z.string() }),
  artifactEventSchema,
  z.object({
    type: z.literal("approval"),
    id: z.union([z.string(), z.number()]),
    text: z.string(),
    tool: z.string().max(200).nullish(),
  }),
  usageSchema.extend({ type: z.literal("usage") }),
  z.object({ type: z.literal("done"), text: z.string().nullish() }),
  z.object({ type: z.literal("failed"), reason: z.string() }),
]);
export type WorkerFrame = z.infer<typeof frameSchema>;

/** Parses a worker's output as one JSON frame a line, wherever its chunks are split. */
export async function* parseFrames(chunks: AsyncIterable<string>): AsyncGenerator<WorkerFrame> {
  let unfinished = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) yield parseFrame(line);
    if (unfinished.length > LIMITS.outputBytes) throw new TurnError(outputLimitReason());
  }
  if (unfinished.trim()) yield parseFrame(unfinished);
}

function parseFrame(line: string): WorkerFrame {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    throw new TurnError(
      "The worker wrote a line that is not JSON. Write only frames to standard output, and logs to standard error.",
    );
  }
  const frame = frameSchema.safeParse(json);
  if (frame.success) return frame.data;
  throw new TurnError(`The worker wrote a bad frame. ${formatZodIssues(frame.error).slice(0, 300)}.`);
}
