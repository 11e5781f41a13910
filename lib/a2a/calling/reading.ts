import * as z from "zod";
import { describeIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { filterParts, filterText } from "../guards/inbound";
import { partsAsText } from "../guards/prompt";
import { type Finding, isSettled, type TaskState } from "../model/events";
import { type Artifact, MOST_PARTS, type Part, partSchema } from "../model/message";
import type { Word } from "../model/peers";
import { PeerError } from "./transport";

/** What a peer says of a task, with its own ids for it. */
export type Reading = Word & { taskId?: string; contextId?: string };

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
const file = z.object({ bytes: text, uri: text, name: text, mimeType: text }).nullish();

/** 1.0 has a file's fields in the part itself, and the others in `file`. */
const part = z
  .object({ text, raw: text, url: text, data: z.unknown().optional(), filename: text, mediaType: text, file })
  .transform(({ file, ...own }): Part[] => {
    const fields = file
      ? { raw: file.bytes, url: file.uri, filename: file.name, mediaType: file.mimeType }
      : own;
    const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
    const known = partSchema.safeParse(Object.fromEntries(given));
    return known.success ? [known.data] : [];
  });
const parts = z
  .array(part)
  .nullish()
  .transform((list) => list?.flat() ?? []);

const id = z
  .union([z.string().max(1000), z.number()])
  .transform(String)
  .nullish();
const message = z.object({ role: text, parts, contextId: id });
const task = z.object({
  id,
  contextId: id,
  status: z.object({ state: z.string(), message: message.nullish() }),
  artifacts: z
    .array(z.object({ artifactId: id, name: text, parts }))
    .max(MOST_PARTS)
    .nullish(),
  history: z.array(message).nullish(),
});

/** 1.0 wraps the answer to a send. The others give the task or the message itself. */
function unwrap(result: unknown): object {
  const value = Object(result);
  return Object(value.task ?? (value.status ? value : (value.message ?? value)));
}

export function readResult(result: unknown): Reading {
  const value = unwrap(result);
  const parsed = task.safeParse(
    "parts" in value
      ? { contextId: Reflect.get(value, "contextId"), status: { state: "completed", message: value } }
      : value,
  );
  if (!parsed.success)
    throw new PeerError(`Its answer is not an A2A task or message. ${describeIssues(parsed.error)}.`);
  const { status } = parsed.data;
  const state =
    STATES[
      status.state
        .toLowerCase()
        .replace(/^task_state_/, "")
        .replace("_", "-")
    ];
  if (typeof state !== "string") throw new PeerError(`It gave its task the unknown state "${status.state}".`);
  const taskId = parsed.data.id || undefined;
  if (!taskId && !isSettled(state)) throw new PeerError("It is working, but gave no task id to follow.");
  const contextId = parsed.data.contextId || status.message?.contextId || undefined;
  return { taskId, contextId, state, ...contentOf(parsed.data, state) };
}

function contentOf({ status, artifacts, history }: z.infer<typeof task>, state: TaskState) {
  const findings: Finding[] = [];
  const said = status.message?.parts ?? [];
  let made = isSettled(state) ? (artifacts ?? []) : [];
  // Another console lists the replies of earlier turns after the newest.
  made = made.filter(({ artifactId }, index) => index === 0 || !/^reply-\d+$/.test(artifactId ?? ""));
  const spoken = state === "completed" && !made.some((artifact) => artifact.parts.some((each) => each.text));
  if (spoken) {
    const last = history?.at(-1);
    const answer = said.length > 0 ? said : /agent/i.test(last?.role ?? "") ? last?.parts : undefined;
    made = [{ parts: answer ?? [] }, ...made];
  }
  // The text parts of one artifact are the chunks that it was streamed in.
  const texts = made.map((artifact) => artifact.parts.map((each) => each.text ?? "").join(""));
  const others = made.flatMap(({ name, parts }, index): Artifact[] => {
    const filtered = filterParts(parts.filter((each) => each.text === undefined));
    findings.push(...filtered.findings);
    const artifact = { artifactId: `peer-${index}`, name: name?.slice(0, 200), parts: filtered.parts };
    return filtered.parts.length > 0 ? [artifact] : [];
  });
  const reply = filterText(texts.filter(Boolean).join("\n\n"), findings);
  const note = spoken ? "" : filterText(partsAsText(said).slice(0, LIMITS.textBytes), findings);
  return { reply, artifacts: others, note, findings };
}
