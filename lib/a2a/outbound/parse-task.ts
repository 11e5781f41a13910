import * as z from "zod";
import { formatZodIssues } from "@/lib/protocol/fields";
import { isSettled, type TaskState } from "../task/events";
import { extractAnswer, type PeerAnswer, type PeerTask } from "./answer";
import { hasReasoningFlag, type PeerPart, parsePeerPart } from "./parse-part";
import { PeerError } from "./transport";

/** A peer's task at one moment: its state and answer so far, with the peer's ids for it. */
export type PeerTaskSnapshot = PeerAnswer & { taskId?: string; contextId?: string };

const STATES: Record<string, TaskState> = {
  submitted: "working",
  working: "working",
  "input-required": "input-required",
  "auth-required": "input-required",
  completed: "completed",
  failed: "failed",
  canceled: "canceled",
  cancelled: "canceled",
  rejected: "rejected",
};

const text = z.string().nullish();
const parts = z.array(z.unknown()).nullish();
const id = z
  .union([z.string().max(1000), z.number()])
  .transform(String)
  .nullish();
const metadata = z.unknown().optional();
/** 0.3's REST binding calls a message's parts `content`. */
const message = z.object({ role: text, parts, content: parts.catch(undefined), contextId: id, metadata });
const task = z.object({
  id,
  contextId: id,
  status: z.object({
    state: z.string(),
    message: z.preprocess(
      (value) => (typeof value === "string" ? { parts: [{ text: value }] } : value),
      message.nullish(),
    ),
  }),
  artifacts: z.array(z.object({ artifactId: id, name: text, parts, metadata })).nullish(),
  history: z.array(message).nullish(),
});

/** A2A 1.0 wraps the result of a send in `task` or `message`. The other dialects return it bare. */
function unwrap(result: unknown): object {
  const value = Object(result);
  return Object(value.task ?? (value.status ? value : (value.message ?? value)));
}

export function parsePeerTask(result: unknown, { protoJson = false } = {}): PeerTaskSnapshot {
  const value = unwrap(result);
  const parsed = task.safeParse(
    "parts" in value || "content" in value
      ? { contextId: Reflect.get(value, "contextId"), status: { state: "completed", message: value } }
      : value,
  );
  if (!parsed.success)
    throw new PeerError(`The peer's answer is not an A2A task or message. ${formatZodIssues(parsed.error)}.`);
  const { status } = parsed.data;
  const stateName = status.state.toLowerCase().replace(/^task_state_/, "");
  const state = STATES[stateName.replace("_", "-")];
  if (typeof state !== "string") throw new PeerError(`Its task has the unknown state "${status.state}".`);
  const taskId = parsed.data.id || undefined;
  if (!taskId && !isSettled(state)) throw new PeerError("The peer is working, but gave no task id to poll.");
  const contextId = parsed.data.contextId || status.message?.contextId || undefined;
  return { taskId, contextId, ...extractAnswer({ state, ...partsIn(parsed.data, protoJson) }) };
}

function partsIn(
  { status, artifacts, history }: z.infer<typeof task>,
  protoJson: boolean,
): Omit<PeerTask, "state"> {
  function parseParts(parent: z.infer<typeof message> | null | undefined): PeerPart[] {
    const all = (parent?.parts ?? parent?.content ?? []).flatMap((part) => parsePeerPart(part, protoJson));
    if (!hasReasoningFlag(parent?.metadata)) return all;
    return all.map((each) =>
      each.kind === "content" && each.part.text !== undefined ? { kind: "reasoning" } : each,
    );
  }
  const last = history?.at(-1);
  return {
    status: parseParts(status.message),
    lastMessage: /agent|assistant/i.test(last?.role ?? "") ? parseParts(last) : [],
    artifacts: (artifacts ?? [])
      // A peer that is another console lists earlier turns' replies after the newest. Drop those.
      .filter(
        ({ artifactId, name }, index) =>
          index === 0 || name !== "reply" || !/^reply-\d+$/.test(artifactId ?? ""),
      )
      .map((artifact, index) => ({
        id: `peer-${index}`,
        name: artifact.name?.slice(0, 200),
        parts: parseParts(artifact),
      })),
  };
}
