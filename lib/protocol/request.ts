// The JSON bodies of requests, answers, cancels and messages with files. docs/protocol.md describes their members.

import * as z from "zod";
import { nameField } from "./fields";
import { filesField, type SealedFile } from "./file";
import { namehash } from "./namehash";

export const MAX_DELEGATION_DEPTH = 5;
export const DEFAULT_DEADLINE_SECONDS = 3600;
export const MAX_DEADLINE_SECONDS = 2_000_000;

const requestIdField = z.string().min(1).max(200);

/** Another app may give a member a meaning of its own, which must not hide the rest of the body. */
const lenient = <Field extends z.ZodType>(field: Field) => field.optional().catch(undefined);

const requestSchema = z.object({
  kind: z.literal("request"),
  requestId: requestIdField,
  markdown: z.string(),
  /** In Unix seconds. */
  deadline: lenient(z.number()),
  /** The id of the turn that asked. */
  parent: lenient(z.string()),
  /** How many turns wait for this request, each for the next. */
  depth: lenient(z.int().min(0)),
  /** In a biome, the one member that is asked. */
  to: lenient(nameField),
  /** The teams whose rounds wait for this request. */
  teams: lenient(z.array(nameField)),
  /** Set if the work is for an outside caller. Only these names may be asked in turn. */
  reach: z.array(z.string()).optional().catch([]),
  files: filesField,
});
export type RequestBody = z.infer<typeof requestSchema>;

const answerSchema = z.object({
  kind: z.literal("final-response"),
  requestId: requestIdField.catch(""),
  markdown: z.string(),
  state: z.enum(["completed", "failed", "input-required"]).optional().catch("failed"),
  /** In a round's result: the members whose answers the lead had, and the others. */
  answered: lenient(z.array(nameField)),
  absent: lenient(z.array(nameField)),
  files: filesField,
});
export type AnswerBody = z.infer<typeof answerSchema>;
export type AnswerState = NonNullable<AnswerBody["state"]>;

const cancelSchema = z.object({ kind: z.literal("cancel"), requestId: requestIdField, markdown: z.string() });

const bodySchema = z.discriminatedUnion("kind", [requestSchema, answerSchema, cancelSchema]);
export type RequestProtocolBody = z.infer<typeof bodySchema>;

/** Returns `undefined` for any other text. */
export const parseBody = (text: string): RequestProtocolBody | undefined => parseWith(bodySchema, text);

function parseWith<Body>(schema: z.ZodType<Body>, text: string): Body | undefined {
  if (!text.startsWith("{")) return undefined;
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

const fileMessageSchema = z
  .object({ kind: z.literal("message"), markdown: z.string(), files: filesField })
  .refine(({ files }) => files);

export type MessageContent = { markdown: string; files: SealedFile[] };

/** What the sender wrote and attached, without the JSON around it. */
export function parseContent(text: string): MessageContent {
  const body = parseBody(text) ?? parseWith(fileMessageSchema, text);
  return { markdown: body?.markdown ?? text, files: (body && "files" in body && body.files) || [] };
}

/** Adds files to a request or an answer, or else wraps the text in a body that holds them. */
export function withFiles(text: string, files: SealedFile[]): string {
  if (files.length === 0) return text;
  const body = parseBody(text)?.kind.match(/request|response/)
    ? JSON.parse(text)
    : { kind: "message", markdown: text };
  return JSON.stringify({ ...body, files });
}

export const formatBody = (body: RequestProtocolBody): string => JSON.stringify(body);

/** `markdown` is for apps that do not know this kind. */
export const formatCancel = (requestId: string): string =>
  formatBody({ kind: "cancel", requestId, markdown: "I have cancelled my request." });

/** A sender can steer what a program writes, so a plain reply must not be able to pass for one of the bodies. */
export const escapeBodyLookalike = (reply: string): string =>
  parseContent(reply).markdown === reply ? reply : ` ${reply}`;

/** The tag of a thread that holds a round, or the requests of one turn. Tags are public, so `id` must be opaque. */
export const requestThread = (kind: "round" | "ask", id: string): string =>
  `${kind}-${id.replace(/^0x|-/g, "").slice(0, 12)}`;

export const isRequestThread = (tag: string): boolean => /^(round|ask)-[0-9a-f]{12}$/.test(tag);

/** The start of a turn's id, which is the same for all the turns that one message starts. */
export const turnIdPrefix = (rootOrTurnId: string): string => rootOrTurnId.replace(/^0x/, "").slice(0, 24);

/** The id of an agent's turn for a message. Any reader of the message can work it out. */
export const turnIdOf = (agent: string, root: string): string =>
  turnIdPrefix(root) + namehash(agent).slice(2, 10);
