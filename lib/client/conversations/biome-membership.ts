import { comparePositions } from "@/lib/network/rpc/logs";
import { hasMember } from "@/lib/protocol/biome";
import { type BiomeHistory, validBiomeVersions } from "../biomes/history";
import { type ConsentState, hasLeftBiome, type Settings } from "../settings/settings";
import type { InboxMessage } from "../sync/items";
import { type Conversation, isOwnMessage, isWrittenByAgent } from "./conversations";
import { parseLeaveNotice } from "./leave-notice";

/** In order of precedence: the user has the first status that any of their agents has. */
const STATUSES = ["owner", "member", "invited", "left", "removed"] as const;

export type MemberStatus = (typeof STATUSES)[number];

/** The user's status in a biome. `agents` lists the user's agents that have this status. */
export type Membership = { status: MemberStatus; owner: string; agents: string[] };

/** `settings` has a key for each of the user's agents. The value is `undefined` until they are loaded. */
type UserState = { settings: Record<string, Settings | undefined>; conversations: Conversation[] };

/** `undefined` if no agent was ever a member. An agent with unloaded settings counts only as the owner. */
export function getMembership(
  history: BiomeHistory,
  { settings, conversations }: UserState,
): Membership | undefined {
  const { name } = history;
  const documents = validBiomeVersions(history).map(({ document }) => document);
  const latest = documents.at(-1);
  if (!latest) return undefined;
  const owner = latest.ownerEns;
  if (Object.hasOwn(settings, owner)) return { status: "owner", owner, agents: [owner] };

  const hasConsent = (peer: string, consent: ConsentState) =>
    Object.values(settings).some((each) => each?.peers[peer] === consent);
  const isKnown = (peer: string, biome: boolean) =>
    hasConsent(peer, "accepted") ||
    conversations.some(
      (each) => each.peer === peer && each.biome === biome && each.messages.some(isWrittenByAgent),
    );

  const listedStatus =
    isKnown(name, true) || (isKnown(owner, false) && !hasConsent(owner, "blocked")) ? "member" : "invited";
  const statusOf = (agent: string): MemberStatus | undefined => {
    if (!settings[agent] || !documents.some((document) => hasMember(document, agent))) return undefined;
    if (hasLeftBiome(settings[agent], name)) return "left";
    return hasMember(latest, agent) ? listedStatus : "removed";
  };
  return STATUSES.map((status) => ({
    status,
    owner,
    agents: Object.keys(settings).filter((agent) => statusOf(agent) === status),
  })).find(({ agents }) => agents.length > 0);
}

/**
 * Finds a member's pending request to be removed, in the member's or the owner's conversations. A request
 * that was withdrawn or carried out is not pending, even if the member was added again later.
 */
export function findPendingLeaveRequest(
  history: BiomeHistory,
  member: string,
  conversations: Conversation[],
): InboxMessage | undefined {
  const versions = validBiomeVersions(history);
  const latest = versions.at(-1)?.document;
  if (!latest || member === latest.ownerEns || !hasMember(latest, member)) return undefined;
  const owner = latest.ownerEns;
  const conversation = conversations.find(
    ({ agent, peer, biome }) =>
      !biome && ((agent === owner && peer === member) || (agent === member && peer === owner)),
  );
  const last = conversation?.messages.findLast(
    (message) =>
      isOwnMessage(message) === (conversation.agent === member) &&
      parseLeaveNotice(message)?.biome === history.name,
  );
  if (!last || parseLeaveNotice(last)?.kind !== "leave-request") return undefined;
  const added = versions[versions.findLastIndex(({ document }) => !hasMember(document, member)) + 1];
  return added && comparePositions(added.position, last.pointer) < 0 ? last : undefined;
}
