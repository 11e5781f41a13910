import { assertMayForward, assertMaySend } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { channelOf } from "../conversations";
import type { Letter } from "./delivery";

/** `hasWritten` says whether the recipient wrote first. It may need a sync, so it is asked only if it matters. */
export async function assertPermitted(
  policy: AgentPolicy,
  { to, biome, forwardedFrom }: Pick<Letter, "to" | "biome" | "forwardedFrom">,
  hasWritten: () => boolean | Promise<boolean>,
): Promise<void> {
  const channel = channelOf(to, biome);
  if (forwardedFrom) assertMayForward(policy, forwardedFrom, channel);
  const matters = !biome && policy.public.canSend && !policy.public.canStartConversations;
  assertMaySend(policy, channel, { wroteFirst: matters && (await hasWritten()) });
}
