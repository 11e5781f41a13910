import { assertMayForward, assertMaySend, type PolicyChannel } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { PinnedMessage } from "../history/context";
import { toPolicyChannel } from "../sync/items";
import type { OutgoingMessage } from "./outgoing-message";

/** `recipientWroteFirst` may have to sync the inbox, so it is called only if the policy depends on it. */
export async function assertPolicyAllowsSend(
  policy: AgentPolicy,
  { to, biome, forwardedFrom, pins = [] }: Pick<OutgoingMessage, "to" | "biome" | "forwardedFrom" | "pins">,
  recipientWroteFirst: () => boolean | Promise<boolean>,
): Promise<void> {
  const channel = toPolicyChannel(to, biome);
  if (forwardedFrom) assertMayForward(policy, forwardedFrom, channel);
  assertPolicyAllowsPins(policy, pins, channel);
  const repliesOnly = !biome && policy.public.canSend && !policy.public.canStartConversations;
  assertMaySend(policy, channel, { wroteFirst: repliesOnly && (await recipientWroteFirst()) });
}

/** Pinning a message as context for another channel counts as forwarding it. */
export function assertPolicyAllowsPins(policy: AgentPolicy, pins: PinnedMessage[], to: PolicyChannel): void {
  for (const { channel } of pins) {
    const inSameBiome = channel.kind === "biome" && to.kind === "biome" && channel.name === to.name;
    if (!inSameBiome) assertMayForward(policy, channel, to);
  }
}
