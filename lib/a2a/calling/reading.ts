import * as z from "zod";
import { describeIssues } from "@/lib/protocol/fields";
import { isSettled, type TaskState } from "../model/events";
import { type Answer, answerOf, type PeerTask } from "./answer";
import { marksReasoning, type PeerPart, readPart } from "./parts";
import { PeerError } from "./transport";

/** A peer's task at one moment: its state and answer so far, with the peer's ids for it. */
export type Reading = Answer & { taskId?: string; contextId?: string };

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
      (said) => (typeof said === "string" ? { parts: [{ text: said }] } : said),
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

export function readResult(result: unknown, { protoJson = false } = {}): Reading {
  const value = unwrap(result);
  const parsed = task.safeParse(
    "parts" in value || "content" in value
      ? { contextId: Reflect.get(value, "contextId"), status: { state: "completed", message: value } }
      : value,
  );
  if (!parsed.success)
    throw new PeerError(`The peer's answer is not an A2A task or message. ${describeIssues(parsed.error)}.`);
  const { status } = parsed.data;
  const state =
    STATES[
      status.state
        .toLowerCase()
        .replace(/^task_state_/, "")
        .replace("_", "-")
    ];
  if (typeof state !== "string") throw new PeerError(`Its task has the unknown state "${status.state}".`);
  const taskId = parsed.data.id || undefined;
  if (!taskId && !isSettled(state)) throw new PeerError("The peer is working, but gave no task id to poll.");
  const contextId = parsed.data.contextId || status.message?.contextId || undefined;
  return { taskId, contextId, ...answerOf({ state, ...partsIn(parsed.data, protoJson) }) };
}

function partsIn(
  { status, artifacts, history }: z.infer<typeof task>,
  protoJson: boolean,
): Omit<PeerTask, "state"> {
  function read(holder: z.infer<typeof message> | null | undefined): PeerPart[] {
    const all = (holder?.parts ?? holder?.content ?? []).flatMap((part) => readPart(part, protoJson));
    if (!marksReasoning(holder?.metadata)) return all;
    return all.map((each) =>
      each.kind === "content" && each.part.text !== undefined ? { kind: "reasoning" } : each,
    );
  }
  const last = history?.at(-1);
  return {
    status: read(status.message),
    lastSaid: /agent|assistant/i.test(last?.role ?? "") ? read(last) : [],
    artifacts: (artifacts ?? [])
      // A peer that is another console lists earlier turns' replies after the newest. Drop those.
      .filter(
        ({ artifactId, name }, index) =>
          index === 0 || name !== "reply" || !/^reply-\d+$/.test(artifactId ?? ""),
      )
      .map((artifact, index) => ({
        id: `peer-${index}`,
        name: artifact.name?.slice(0, 200),
        parts: read(artifact),
      })),
  };
}
