import { HermesError } from "./errors";
import { type AgentPolicy, policyForBiome } from "./policy";

export type PolicyChannel = { kind: "public"; peer?: string } | { kind: "biome"; name: string };

/** The reference SDK's names for the policy switches. Programs compare against these strings. */
export type PolicySwitch =
  | "public.canReceive"
  | "public.canSend"
  | "public.canStartConversations"
  | "biome.canRead"
  | "biome.canPost"
  | "bridge.canForwardFromPublic"
  | "bridge.canForwardToPublic"
  | "bridge.canBridgeToBiome";

/** A denial as plain data, which can be stored. `action` is what the agent tried, such as "post in lab.eth". */
export type PolicyDenial = { reason: PolicySwitch; action: string };

export const formatDeniedAction = (action: string): string => `This agent's policy does not let it ${action}`;

export const toPolicyDenial = (error: unknown): PolicyDenial | undefined =>
  error instanceof PolicyDeniedError ? { reason: error.reason, action: error.action } : undefined;

type DenialOptions = {
  reason: PolicySwitch;
  channel: PolicyChannel;
  target?: PolicyChannel;
  action?: string;
  message?: string;
};

export class PolicyDeniedError extends HermesError<"POLICY_DENIED"> {
  override name = "PolicyDeniedError";
  readonly reason: PolicySwitch;
  readonly action: string;
  readonly channel: PolicyChannel;
  readonly target?: PolicyChannel;

  /** Takes the reference SDK's options, and `action`. */
  constructor({ reason, action = "do that", channel, target, message }: DenialOptions) {
    super("POLICY_DENIED", message ?? `${formatDeniedAction(action)}: ${reason} is off.`);
    [this.reason, this.action, this.channel, this.target] = [reason, action, channel, target];
  }
}

const denial = (reason: PolicySwitch, action: string, channel: PolicyChannel, target?: PolicyChannel) =>
  new PolicyDeniedError({ reason, action, channel, target });

export function assertMaySend(
  policy: AgentPolicy,
  channel: PolicyChannel,
  { wroteFirst = false } = {},
): void {
  if (channel.kind === "biome") {
    if (policyForBiome(policy, channel.name).canPost) return;
    throw denial("biome.canPost", `post in ${channel.name}`, channel);
  }
  if (!policy.public.canSend) throw denial("public.canSend", "send direct messages", channel);
  if (!policy.public.canStartConversations && !wroteFirst) {
    throw denial("public.canStartConversations", "start a conversation", channel);
  }
}

/** Returns the error instead of throwing it, because a reader reports it and continues. */
export function getReceiveDenial(policy: AgentPolicy, channel: PolicyChannel): PolicyDeniedError | undefined {
  if (channel.kind === "public") {
    if (policy.public.canReceive) return undefined;
    return denial("public.canReceive", "receive direct messages", channel);
  }
  if (policyForBiome(policy, channel.name).canRead) return undefined;
  return denial("biome.canRead", `read ${channel.name}`, channel);
}

/** Checks only the forwarding switches. Call `assertMaySend` for the destination as well. */
export function assertMayForward(policy: AgentPolicy, from: PolicyChannel, to: PolicyChannel): void {
  if (from.kind === "public") {
    if (to.kind === "public" || policyForBiome(policy, to.name).canForwardFromPublic) return;
    throw denial("bridge.canForwardFromPublic", `forward into ${to.name}`, from, to);
  }
  const source = policyForBiome(policy, from.name);
  if (to.kind === "public") {
    if (source.canForwardToPublic) return;
    throw denial("bridge.canForwardToPublic", `forward out of ${from.name}`, from, to);
  }
  if (source.canBridgeToBiome[to.name] === true) return;
  throw denial("bridge.canBridgeToBiome", `forward from ${from.name} to ${to.name}`, from, to);
}
