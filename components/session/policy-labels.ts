import { formatDeniedAction, type PolicyDenial, type PolicySwitch } from "@/lib/protocol/permissions";

export const POLICY_LABELS: Record<PolicySwitch, string> = {
  "public.canReceive": "Receive direct messages",
  "public.canSend": "Send direct messages",
  "public.canStartConversations": "Write to someone who has not written first",
  "biome.canRead": "Read",
  "biome.canPost": "Post",
  "bridge.canForwardFromPublic": "Forward DMs in",
  "bridge.canForwardToPublic": "Forward to DMs",
  "bridge.canBridgeToBiome": "Between biomes",
};

/** Describes a denial with the Policy tab's label for its switch. */
export function formatPolicyDenial(denial: PolicyDenial | undefined): string | undefined {
  if (!denial) return undefined;
  const { reason, action } = denial;
  const biomes = reason === "bridge.canBridgeToBiome" ? " for these two" : " for that biome";
  const where = reason.startsWith("public.") ? "" : biomes;
  return `${formatDeniedAction(action)}: “${POLICY_LABELS[reason]}” is off${where}.`;
}
