import { useCallback } from "react";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";
import { type Conversation, isOwn } from "@/lib/client/conversations";
import { type Standing, withStanding } from "@/lib/client/settings";

/** A conversation is a request until the user answers or accepts it. The user's own agents are no strangers. */
export function useIsRequest(): (conversation: Conversation) => boolean {
  const { agents } = useDesk();
  const settings = useAllSettings();
  return useCallback(
    ({ agent, peer, biome, messages }) =>
      !biome &&
      settings[agent]?.peers[peer] !== "accepted" &&
      !agents.some(({ identity }) => identity.name === peer) &&
      !messages.some(isOwn),
    [agents, settings],
  );
}

/** With no standing, the peer is neither accepted nor blocked any more. */
export function useJudgePeer(agent: Agent): (peer: string, standing?: Standing) => void {
  const { mutate } = useChangeSettings(agent);
  return (peer, standing) => mutate((settings) => withStanding(settings, peer, standing));
}
