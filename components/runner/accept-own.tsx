import { useEffect, useEffectEvent } from "react";
import { useBiomes } from "@/components/biomes/use-biomes";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings, useChangeSettings } from "@/components/keys/use-settings";
import type { Agent } from "@/lib/client/agent";

/** The user's agents, and the biomes that those own. */
export function useOwnNames(): string[] {
  const agents = useDesk().agents.map(({ identity }) => identity.name);
  const biomes = useBiomes().filter(({ current }) => current && agents.includes(current.document.ownerEns));
  return [...agents, ...biomes.map(({ name }) => name)];
}

/** Tells each agent's runner which names are the user's own, since it cannot see that from the chain. */
export function AcceptOwn() {
  const own = useOwnNames();
  const settings = useAllSettings();
  return useDesk().agents.map((agent) => {
    const { name, privateKey } = agent.identity;
    const peers = settings[name]?.peers;
    const missing =
      peers && privateKey ? own.filter((each) => each !== name && !Object.hasOwn(peers, each)) : [];
    return missing.length > 0 && <Accepting key={`${name} ${missing}`} agent={agent} names={missing} />;
  });
}

function Accepting({ agent, names }: { agent: Agent; names: string[] }) {
  const { mutate } = useChangeSettings(agent);
  const accepted = Object.fromEntries(names.map((name) => [name, "accepted" as const]));
  const accept = useEffectEvent(() =>
    mutate((settings) => ({ ...settings, peers: { ...accepted, ...settings.peers } })),
  );
  useEffect(() => {
    accept();
  }, []);
  return null;
}
