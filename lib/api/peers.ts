import * as z from "zod";
import { discoverySchema } from "@/lib/a2a/discovery";
import { type GuardFinding, guardFindingSchema, taskStateField } from "@/lib/a2a/task/events";
import { idField, isAttachment, type Part, partSchema, storedArtifactSchema } from "@/lib/a2a/task/message";
import { LIMITS } from "@/lib/protocol/limits";
import { tryNormalizeName } from "@/lib/protocol/names";
import { agentParams, agentRoute, route } from "./route";

export type { PeerDiscovery as Discovery } from "@/lib/a2a/discovery";

export const MAX_PEERS = 200;

/** Parses a peer's URL or ENS name. A URL with no scheme gets `http://` if it has a port, else `https://`. */
export function tryParsePeerAddress(input: string): string | undefined {
  const trimmed = input.trim().replace(/^@/, "");
  if (!/[:/]/.test(trimmed))
    return trimmed.includes(".") && !/^[\d.]+$/.test(trimmed) ? tryNormalizeName(trimmed) : undefined;
  const url = URL.parse(
    trimmed.includes("://") ? trimmed : `${/^[^/]*:\d+(\/|$)/.test(trimmed) ? "http" : "https"}://${trimmed}`,
  );
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url.href : undefined;
}

export const isUrl = (address: string): boolean => address.includes("://");

const oneLine = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "expected one line of text");

const timeoutField = z
  .number("expected a number of seconds")
  .positive("expected more than 0 seconds")
  .max(86_400, "expected at most a day");

export const authTokenField = z
  .string()
  .transform((token) => token.trim().replace(/^(bearer|basic)\s+/i, ""))
  .pipe(z.string().regex(/^[\x21-\x7e]{1,8192}$/, "expected a token of printable ASCII with no spaces"));

const descriptionField = z.string().trim().max(2000, "expected at most 2,000 characters");

export const peerSchema = z.object({
  name: oneLine.min(1, "a peer needs a name").max(100, "expected at most 100 characters"),
  address: z
    .string()
    .max(2000, "expected at most 2,000 characters")
    .transform(tryParsePeerAddress)
    .pipe(z.string("expected a URL with no password in it, or an ENS name")),
  description: descriptionField.default(""),
  /** In seconds. `null` means the console's default. */
  timeout: timeoutField.nullable().default(null),
  /** If it is left out, the peer's stored token is kept. */
  token: authTokenField.nullish(),
});
export type PeerInput = z.infer<typeof peerSchema>;

/** A peer's name, and only the fields that are to change. */
const peerEditSchema = peerSchema.extend({
  address: peerSchema.shape.address.optional(),
  description: descriptionField.optional(),
  timeout: timeoutField.nullish(),
});
export type PeerEdit = z.infer<typeof peerEditSchema>;

const savedPeerSchema = z.object({
  name: z.string(),
  address: z.string(),
  description: z.string(),
  timeout: z.number().nullable(),
  hasToken: z.boolean(),
});
export type Peer = z.infer<typeof savedPeerSchema>;

/** A configured name, an ENS name or a URL. */
const peerField = oneLine.min(1, "expected a peer").max(2000);

export type FilePart = Part;

export const filePartsField = z
  .array(partSchema.refine(isAttachment, "expected a file"))
  .max(LIMITS.filesPerMessage)
  .optional();

export const peerCallSchema = z
  .object({
    peer: peerField.optional(),
    /** The id of an earlier task: this call answers its question, or continues its conversation. */
    continues: idField.optional(),
    text: z.string().max(LIMITS.textBytes, "over the limit of 1 MiB").regex(/\S/, "expected some text"),
    files: filePartsField,
    /** How many turns wait for this task, each for the next. */
    depth: z.int().min(0).optional(),
    /** An idempotency key. Repeating a call with the same id returns the first task, and sends nothing. */
    id: idField.optional(),
  })
  .refine(({ peer, continues }) => peer ?? continues, "expected a peer, or a task to continue");
export type PeerCall = z.infer<typeof peerCallSchema>;

/** An outbound task, as its sender sees it. */
const callViewSchema = z.object({
  id: z.string(),
  peer: z.string(),
  state: taskStateField,
  reply: z.string(),
  artifacts: z.array(storedArtifactSchema),
  /** The peer's progress, its question, or the reason for the end. */
  note: z.string().optional(),
  /** What this agent's guard took out of the task before it was sent. */
  notice: z.string().optional(),
  /** Suspected prompt injections in the peer's text. They are flagged, not removed. */
  flags: z.array(guardFindingSchema).optional(),
});
export type PeerCallView = z.infer<typeof callViewSchema>;

/** Names the matched rules but quotes no text, because a model may read the notice. */
export const formatFlagNotice = (flags: GuardFinding[]): string =>
  `The guard flagged text that may be an attempt to instruct a model (${[...new Set(flags.map(({ rule }) => rule))].join(", ")}). Nothing was changed.`;

export const MAX_LISTED_CALLS = 200;

/** The HTTP status of a request that saved some peers and skipped others. */
export const PARTIAL_SAVE_STATUS = 422;

const peerList = z.array(savedPeerSchema);
const onePeer = z.object({ peer: peerField });

export const peersApi = {
  list: agentRoute("GET", "peers", { response: peerList }),
  /** With `replace: false`, a peer whose name already exists is rejected. */
  save: agentRoute("POST", "peers", {
    body: z.object({ peers: z.array(peerSchema).min(1).max(MAX_PEERS), replace: z.boolean().default(true) }),
    response: peerList,
  }),
  edit: agentRoute("PATCH", "peers", { body: peerEditSchema, response: peerList }),
  remove: agentRoute("DELETE", "peers", { query: onePeer, response: peerList }),
  discover: agentRoute("POST", "peers/discover", { body: onePeer, response: discoverySchema }),
  /** Returns the task that it created, and the default time-outs for waiting on it, in seconds. */
  call: agentRoute("POST", "calls", {
    body: peerCallSchema,
    response: callViewSchema
      .pick({ id: true, notice: true })
      .extend({ timeouts: z.object({ peer: z.number().nullable(), console: z.number() }) }),
  }),
  /** The agent's outbound tasks, newest first. `createdAt` is in Unix milliseconds. */
  listCalls: agentRoute("GET", "calls", {
    query: z.object({
      limit: z.coerce.number<number>().int().min(1).max(MAX_LISTED_CALLS).default(20),
      before: idField.optional(),
    }),
    response: z.array(
      callViewSchema
        .pick({ id: true, peer: true, state: true })
        .extend({ preview: z.string(), createdAt: z.number() }),
    ),
  }),
  /** Returns the task once it settles, or its current state after `wait` seconds. */
  awaitCall: route("GET", "/api/agents/[name]/calls/[id]", {
    params: agentParams.extend({ id: idField }),
    query: z.object({ wait: z.coerce.number<number>().min(0).max(25).default(0) }),
    response: callViewSchema,
  }),
};
