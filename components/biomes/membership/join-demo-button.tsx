import { useActingAs } from "@/components/session/acting-as";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useMailStore } from "@/components/session/mail/mail-context";
import { formatPolicyDenial } from "@/components/session/policy-labels";
import { PolicyLink } from "@/components/session/settings/policy-link";
import { useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { Dialog } from "@/components/ui/dialog";
import { useAction } from "@/components/ui/hooks/use-action";
import { Notice } from "@/components/ui/notice";
import { setBiomeLeft } from "@/lib/client/settings/changes";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { formatError } from "@/lib/network/errors";
import { hasMember } from "@/lib/protocol/biome";
import { toPolicyDenial } from "@/lib/protocol/permissions";

/** Sends "join" to the demo biome's scripted owner, which admits anyone who does so. */
export function JoinDemoButton({ biome: { name, current } }: { biome: BiomeView }) {
  const { agents, settings } = useSession();
  const agent = useActingAs() ?? agents[0];
  const { outbox } = useMailStore();
  const join = useAction(async () => {
    if (!agent || !current) return;
    if (hasLeftBiome(settings.get(agent).state.settings, name))
      void settings.change(agent, setBiomeLeft(name, false));
    const sent = await outbox.send(agent, { to: current.document.ownerEns, text: "join", links: {} });
    if (sent?.progress.status === "failed") throw sent.error;
  });
  if (!agent || !current || hasMember(current.document, agent.identity.name)) return null;

  const denial = formatPolicyDenial(toPolicyDenial(join.error));
  return (
    <>
      <ActionButton variant="primary" action={join}>
        Ask to join
      </ActionButton>
      {join.error !== undefined && (
        <Dialog title="The request was not sent" onClose={join.reset}>
          <Notice tone="bad" action={denial && <PolicyLink agent={agent.identity.name} />}>
            {denial ?? formatError(join.error)}
          </Notice>
        </Dialog>
      )}
    </>
  );
}
