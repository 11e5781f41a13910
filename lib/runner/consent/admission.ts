import { type InboxMessage, toPolicyChannel } from "@/lib/client/sync/items";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import { policyForBiome } from "@/lib/protocol/policy";
import type { AdmissionRules } from "./rules";
import type { OwnershipScope } from "./scopes";

/** A held message is still answered if its sender is accepted within this time. */
export const MAX_HELD_SECONDS = 7 * 86_400;
/** Only this many of a conversation's held messages are answered, the newest ones. */
export const MAX_HELD_MESSAGES_ANSWERED = 10;

/** A sender that is not accepted. `owner` is set if that is because either side's name has changed hands. */
export type UnacceptedSender = { name: string; owner?: string };

export type Admission =
  | { verdict: "answer"; scope: OwnershipScope }
  /** `outdated`: a name has changed hands since the message, so its reply could reach someone else. */
  | { verdict: "blocked" | "outdated" }
  /** Held until `stranger` is accepted or, with no `stranger`, until the policy changes. */
  | { verdict: "wait"; stranger?: UnacceptedSender }
  | { verdict: "unknown" };

/** Decides whether to answer, hold or drop a message. `scope` is needed only for an accepted sender. */
export function decideAdmission(
  { peer, biome, envelope }: InboxMessage,
  rules: AdmissionRules,
  scope: OwnershipScope | undefined,
): Admission {
  const { policy, consentOf, acceptsOwner } = rules;
  if (consentOf(peer) === "blocked" || consentOf(envelope.from) === "blocked") return { verdict: "blocked" };
  if (!consentOf(peer)) return { verdict: "wait", stranger: { name: peer } };
  if (!scope) return { verdict: "unknown" };
  const { relationship, author, current } = scope;
  if (!current) return { verdict: "outdated" };
  if (!acceptsOwner(peer, relationship))
    return { verdict: "wait", stranger: { name: peer, owner: relationship.owner } };
  if (author && !author.readmitted && !acceptsOwner(envelope.from, author.relationship))
    return { verdict: "wait", stranger: { name: envelope.from, owner: author.relationship.owner } };
  const mayAnswer = biome ? policyForBiome(policy, biome).canPost : policy.public.canSend;
  const mayRead = !getReceiveDenial(policy, toPolicyChannel(peer, biome !== undefined));
  return mayAnswer && mayRead ? { verdict: "answer", scope } : { verdict: "wait" };
}
