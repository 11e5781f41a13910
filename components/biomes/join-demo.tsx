import { useState } from "react";
import { useMailContext } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { Button } from "@/components/ui/button";
import { hasMember } from "@/lib/protocol/biome";
import type { Biome } from "./use-biomes";

/** The demo biome's scripted owner admits whoever writes "join" to it. */
export function JoinDemoButton({ biome: { current } }: { biome: Biome }) {
  const { agents } = useDesk();
  const agent = useActingAs() ?? agents[0];
  const { outbox } = useMailContext();
  const [asking, setAsking] = useState(false);
  if (!agent || !current || hasMember(current.document, agent.identity.name)) return null;

  async function ask(): Promise<void> {
    if (!agent || !current) return;
    setAsking(true);
    await outbox.send(agent, { to: current.document.ownerEns, text: "join", links: {} });
    setAsking(false);
  }

  return (
    <Button look="primary" disabled={asking} onClick={ask}>
      Ask to join
    </Button>
  );
}
