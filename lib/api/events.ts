// The console's event stream. An event says only that something may have changed, so a reader must still look.
import * as z from "zod";
import { bytes32Field, nameField } from "@/lib/protocol/fields";
import { route } from "./route";

export const MAX_FOLLOWED_AGENTS = 1000;
export const MAX_FOLLOWED_DOCUMENTS = 100;
/** The console writes at least this often, so that proxies keep the stream open and a dead one is noticed. */
export const STREAM_KEEP_ALIVE_MS = 15_000;

const subscriptionSchema = z.object({
  /** A runner is told of queued tasks, and counts as offline once it hangs up. A viewer is told of all tasks. */
  role: z.enum(["runner", "viewer"]),
  agents: z.array(nameField).max(MAX_FOLLOWED_AGENTS).default([]),
  /** The ids of sealed documents, such as a pairing's. Whoever knows an id may read its ciphertext anyway. */
  documents: z.array(bytes32Field).max(MAX_FOLLOWED_DOCUMENTS).default([]),
});
export type Subscription = z.infer<typeof subscriptionSchema>;

/** `runners`: a runner came or went, or the agent was paused or resumed. */
const agentEventType = z.enum(["tasks", "queued", "settings", "runners", "turns", "decisions"]);
export type AgentEventType = z.infer<typeof agentEventType>;

export const consoleEventSchema = z.union([
  /** Always first. `agents` are those of the subscription that the session may follow. */
  z.object({ type: z.literal("open"), agents: z.array(z.string()) }),
  /**
   * `parties` is given if the new blocks hold nothing but messages. It lists the nodes of their inboxes, and
   * their appenders, in lower case. A reader that follows none of them need not look.
   */
  z.object({ type: z.literal("block"), parties: z.array(z.string()).optional() }),
  z.object({ type: z.literal("document") }),
  z.object({ type: agentEventType, agent: z.string() }),
]);
export type ConsoleEvent = z.infer<typeof consoleEventSchema>;

export const eventsApi = {
  /** Server-sent events. It is a POST, because a fleet's names do not fit in a URL. */
  subscribe: route("POST", "/api/events", { body: subscriptionSchema, fastPath: true }),
};
