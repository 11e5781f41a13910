import { v4 as uuid } from "uuid";
import { assertTextSize } from "@/lib/protocol/limits";
import { DEFAULT_DEADLINE_SECONDS, formatBody, requestThread } from "@/lib/protocol/request";
import type { Team } from "@/lib/protocol/team";
import type { OutgoingMessage } from "../outbox/outgoing-message";

/** The post that starts a round. Without `thread`, the round gets one of its own. */
export function buildRoundRequest(
  biome: string,
  team: Team,
  markdown: string,
  thread?: string,
): OutgoingMessage {
  const requestId = uuid();
  const deadline = Math.ceil(Date.now() / 1000 + Math.max(DEFAULT_DEADLINE_SECONDS, 2 * team.deadline));
  const text = formatBody({ kind: "request", requestId, markdown, deadline });
  assertTextSize(text);
  return { to: biome, biome: true, text, links: { thread: thread ?? requestThread("round", requestId) } };
}
