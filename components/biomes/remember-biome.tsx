import { useEffect } from "react";
import { useMail } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";
import { hasMember } from "@/lib/protocol/biome";
import type { SoundBiome } from "./use-biomes";

/** If the directory is incomplete, keeps an opened biome listed by saving it in its members' settings. */
export function RememberBiome({ biome: { name, current } }: { biome: SoundBiome }) {
  const { agents } = useDesk();
  const settings = useAllSettings();
  if (!useMail(({ directoryPartial }) => directoryPartial)) return null;
  return agents
    .filter(({ identity }) => hasMember(current.document, identity.name))
    .filter(({ identity }) => settings[identity.name] && !settings[identity.name]?.biomes?.includes(name))
    .map((agent) => <Remembering key={agent.identity.name} agent={agent} name={name} />);
}

function Remembering({ agent, name }: { agent: Agent; name: string }) {
  const change = useChangeSettings(agent);
  useEffect(() => {
    change({ type: "follow-biome", name });
  }, [change, name]);
  return null;
}
