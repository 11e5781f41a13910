import { policyRefusalIn } from "@/components/agents/policy-labels";
import { useMailContext } from "@/components/inbox/mail-context";
import { PolicyLink } from "@/components/inbox/policy-link";
import { useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import { setLeft } from "@/lib/client/settings/changes";
import { hasLeft } from "@/lib/client/settings/settings";
import { explain } from "@/lib/network/errors";
import { hasMember } from "@/lib/protocol/biome";
import type { Biome } from "./use-biomes";

/** Sends "join" to the demo biome's scripted owner, which admits anyone who does so. */
export function JoinDemoButton({ biome: { name, current } }: { biome: Biome }) {
  const { agents, settings } = useDesk();
  const agent = useActingAs() ?? agents[0];
  const { outbox } = useMailContext();
  const ask = useAction(async () => {
    if (!agent || !current) return;
    if (hasLeft(settings.of(agent).state.settings, name)) void settings.change(agent, setLeft(name, false));
    const sent = await outbox.send(agent, { to: current.document.ownerEns, text: "join", links: {} });
    if (sent?.progress.status === "failed") throw new Error(sent.progress.error);
  });
  if (!agent || !current || hasMember(current.document, agent.identity.name)) return null;

  const refusal = policyRefusalIn(explain(ask.error));
  return (
    <>
      <Button look="primary" disabled={ask.pending} onClick={() => ask.run()}>
        Ask to join
      </Button>
      {ask.error !== undefined && (
        <Dialog title="The request was not sent" onClose={ask.reset}>
          <Notice tone="bad" action={refusal && <PolicyLink agent={agent.identity.name} />}>
            {refusal ?? explain(ask.error)}
          </Notice>
        </Dialog>
      )}
    </>
  );
}
