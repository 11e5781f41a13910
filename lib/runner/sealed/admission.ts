import { channelOf } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import { receiveDenial } from "@/lib/protocol/permissions";
import { policyForBiome } from "@/lib/protocol/policy";
import type { Rules } from "../rules";
import type { Scope } from "./scopes";

/** A held message is still answered if its sender is accepted within this time. */
export const HELD_SECONDS = 7 * 86_400;
/** Only this many of a conversation's held messages are answered, the newest ones. */
export const MAX_HELD_ANSWERED = 10;

/** A sender that is not accepted. `owner` is set if that is because either side's name has changed hands. */
export type Stranger = { name: string; owner?: string };

export type Admission =
  | { verdict: "answer"; scope: Scope }
  /** `outdated`: a name has changed hands since the message, so its reply could reach someone else. */
  | { verdict: "blocked" | "outdated" }
  /** Held until `stranger` is accepted or, with no `stranger`, until the policy changes. */
  | { verdict: "wait"; stranger?: Stranger }
  | { verdict: "unknown" };

/** Decides whether to answer, hold or drop a message. `scope` is needed only for an accepted sender. */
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
