import type { PolicySwitch } from "@/lib/protocol/permissions";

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

/**
 * Rewrites a `PolicyDeniedError` message to use the Policy tab's label for the switch. Returns `undefined`
 * for any other message. It takes a string, because the outbox stores only an error's message.
 */
export function formatPolicyDenial(message: string): string | undefined {
  for (const [reason, label] of Object.entries(POLICY_LABELS)) {
    const suffix = `: ${reason} is off.`;
    if (!message.endsWith(suffix)) continue;
    const where = reason.startsWith("public.")
      ? ""
      : reason === "bridge.canBridgeToBiome"
        ? " for these two"
        : " for that biome";
    return `${message.slice(0, -suffix.length)}: “${label}” is off${where}.`;
  }
  return undefined;
}
