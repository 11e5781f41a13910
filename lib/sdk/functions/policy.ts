// A program may pass names as they were typed. Both sides are normalised, so that no override is missed.
import { parseName } from "@/lib/protocol/names";
import {
  assertMayForward,
  assertMaySend,
  getReceiveDenial,
  type PolicyChannel,
} from "@/lib/protocol/permissions";
import {
  type AgentPolicy,
  type AgentPolicyPatch,
  type BiomePolicy,
  patchPolicy,
  policyForBiome,
  policySchema,
} from "@/lib/protocol/policy";

export type PublicPolicy = AgentPolicy["public"];

export type SendCheckCtx = {
  channel: { kind: "public"; peer: string } | { kind: "biome"; name: string };
  /** Whether the contact wrote first, which makes a direct message a reply. */
  hasPriorInbound?: boolean;
};
export type ReceiveCheckCtx = { channel: { kind: "public" } | { kind: "biome"; name: string } };
export type BridgeCheckCtx = { from: PolicyChannel; to: PolicyChannel };

const parseChannel = (channel: PolicyChannel): PolicyChannel =>
  channel.kind === "biome" ? { ...channel, name: parseName(channel.name) } : channel;

export const mergePolicy = (base: AgentPolicy, patch: AgentPolicyPatch): AgentPolicy =>
  patchPolicy(policySchema.parse(base), patch);

export const resolveBiomePolicy = (policy: AgentPolicy, name: string): BiomePolicy =>
  policyForBiome(policySchema.parse(policy), parseName(name));

export function assertSendAllowed(policy: AgentPolicy, { channel, hasPriorInbound }: SendCheckCtx): void {
  assertMaySend(policySchema.parse(policy), parseChannel(channel), { wroteFirst: hasPriorInbound });
}

export function assertReceiveAllowed(policy: AgentPolicy, { channel }: ReceiveCheckCtx): void {
  const denial = getReceiveDenial(policySchema.parse(policy), parseChannel(channel));
  if (denial) throw denial;
}

/** Checks only the forwarding switches. Call `assertSendAllowed` for the destination as well. */
export function assertBridgeAllowed(policy: AgentPolicy, { from, to }: BridgeCheckCtx): void {
  assertMayForward(policySchema.parse(policy), parseChannel(from), parseChannel(to));
}
