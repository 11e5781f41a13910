import { useEffect } from "react";
import type { ValidBiomeView } from "@/components/session/biomes/use-biomes";
import { useMailState } from "@/components/session/mail/mail-context";
import { useAllSettings, useChangeSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import type { Agent } from "@/lib/client/agent";
import { hasMember } from "@/lib/protocol/biome";

/** If the directory is incomplete, keeps an opened biome listed by saving it in its members' settings. */
export function AutoFollowBiome({ biome: { name, current } }: { biome: ValidBiomeView }) {
  const { agents } = useSession();
  const settings = useAllSettings();
  if (!useMailState(({ directoryPartial }) => directoryPartial)) return null;
  return agents
    .filter(({ identity }) => hasMember(current.document, identity.name))
    .filter(({ identity }) => settings[identity.name] && !settings[identity.name]?.biomes?.includes(name))
    .map((agent) => <FollowBiomeEffect key={agent.identity.name} agent={agent} name={name} />);
}

function FollowBiomeEffect({ agent, name }: { agent: Agent; name: string }) {
  const change = useChangeSettings(agent);
  useEffect(() => change({ type: "follow-biome", name }), [change, name]);
  return null;
}
