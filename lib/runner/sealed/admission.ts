import { channelOf } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import { receiveDenial } from "@/lib/protocol/permissions";
import { policyForBiome } from "@/lib/protocol/policy";
import type { Rules } from "../rules";
import type { Scope } from "./scopes";

/** A message that had to wait is answered if its sender is accepted within this time. */
export const HELD_SECONDS = 7 * 86_400;
/** Of a conversation's messages that had to wait, this many of the newest are answered. */
export const MAX_HELD_ANSWERED = 10;

/** `owner` is set if the name is a stranger because it, or the agent's own name, has changed hands. */
export type Stranger = { name: string; owner?: string };

export type Admission =
  | { verdict: "answer"; scope: Scope }
  /** `outdated`: a name has changed hands since the message, so its reply could reach someone else. */
  | { verdict: "blocked" | "outdated" }
  /** For a name to be accepted, or with no `stranger`, for the policy to change. */
  | { verdict: "wait"; stranger?: Stranger }
  | { verdict: "unknown" };

/** What the rules say about a message. Only one from an accepted name needs its `scope`. */
export function admissionOf(
  { peer, biome, envelope }: Message,
  rules: Rules,
  scope: Scope | undefined,
): Admission {
  const { policy, standingOf, acceptsOwner } = rules;
  if (standingOf(peer) === "blocked" || standingOf(envelope.from) === "blocked")
    return { verdict: "blocked" };
  if (!standingOf(peer)) return { verdict: "wait", stranger: { name: peer } };
  if (!scope) return { verdict: "unknown" };
  const { relationship, author, current } = scope;
  if (!current) return { verdict: "outdated" };
  if (!acceptsOwner(peer, relationship))
    return { verdict: "wait", stranger: { name: peer, owner: relationship.owner } };
  if (author && !author.readmitted && !acceptsOwner(envelope.from, author.relationship))
    return { verdict: "wait", stranger: { name: envelope.from, owner: author.relationship.owner } };
  const mayAnswer = biome ? policyForBiome(policy, biome).canPost : policy.public.canSend;
  const mayRead = !receiveDenial(policy, channelOf(peer, biome !== undefined));
  return mayAnswer && mayRead ? { verdict: "answer", scope } : { verdict: "wait" };
}
