import { assertMayForward, assertMaySend, type Channel } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { channelOf } from "../conversations";
import type { Pin } from "../history/context";
import type { Letter } from "./letter";

/** `hasWritten` says whether the recipient wrote first. It may need a sync, so it is asked only if it matters. */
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

/** To pin a message for another channel is to forward it. */
export function assertMayPin(policy: AgentPolicy, pins: Pin[], to: Channel): void {
  for (const { channel } of pins) {
    const inSameBiome = channel.kind === "biome" && to.kind === "biome" && channel.name === to.name;
    if (!inSameBiome) assertMayForward(policy, channel, to);
  }
}
