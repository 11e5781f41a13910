import { assertMayForward, assertMaySend, type Channel } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { channelOf } from "../conversations";
import type { Pin } from "../history/context";
import type { Letter } from "./letter";

/** `recipientWroteFirst` may have to sync the inbox, so it is called only if the policy depends on it. */
export async function assertPermitted(
  policy: AgentPolicy,
  { to, biome, forwardedFrom, pins = [] }: Pick<Letter, "to" | "biome" | "forwardedFrom" | "pins">,
  hasWritten: () => boolean | Promise<boolean>,
): Promise<void> {
  const channel = channelOf(to, biome);
  if (forwardedFrom) assertMayForward(policy, forwardedFrom, channel);
  assertMayPin(policy, pins, channel);
  const matters = !biome && policy.public.canSend && !policy.public.canStartConversations;
  assertMaySend(policy, channel, { wroteFirst: matters && (await hasWritten()) });
}

/** Pinning a message as context for another channel counts as forwarding it. */
export function assertMayPin(policy: AgentPolicy, pins: Pin[], to: Channel): void {
  for (const { channel } of pins) {
    const inSameBiome = channel.kind === "biome" && to.kind === "biome" && channel.name === to.name;
    if (!inSameBiome) assertMayForward(policy, channel, to);
  }
}
