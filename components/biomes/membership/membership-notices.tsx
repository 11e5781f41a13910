import type { BiomeMembership } from "@/components/session/biomes/use-biomes";
import { useMailState } from "@/components/session/mail/mail-context";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { ActionButton } from "@/components/ui/action-button";
import { Button, ButtonLink, ignoreRepeatClicks } from "@/components/ui/button";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatNameList } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { paths } from "@/components/ui/routing/paths";
import { validBiomeVersions } from "@/lib/client/biomes/history";
import { findPendingLeaveRequest } from "@/lib/client/conversations/biome-membership";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { isStopped } from "@/lib/client/steps";
import { hasMember } from "@/lib/protocol/biome";
import { findUnsentLeaveNotice, useMembershipActions } from "./use-membership-actions";

type Props = { membership: BiomeMembership; className?: string };

/** Shows a pending invitation, and a notice with Undo for each of the user's agents that has left. */
export function MembershipNotices({ membership, className }: Props) {
  const settings = useAllSettings();
  const left = Object.keys(settings).filter((agent) => hasLeftBiome(settings[agent], membership.biome.name));
  return (
    <>
      {membership.status === "invited" && <InvitationNotice {...{ membership, className }} />}
      {left.map((agent) => (
        <LeftBiomeNotice key={agent} {...{ membership, agent, className }} />
      ))}
    </>
  );
}

function InvitationNotice({ membership, className }: Props) {
  const { accept, leave } = useMembershipActions(membership);
  const answer = useAction((accepts: boolean) => (accepts ? accept() : leave()));
  const choose = (accepts: boolean) => ({ ...answer, run: () => answer.run(accepts) });
  const choices = (
    <>
      <ActionButton size="small" variant="danger" action={choose(false)}>
        Decline
      </ActionButton>
      <ActionButton size="small" variant="primary" action={choose(true)}>
        Accept
      </ActionButton>
    </>
  );
  return (
    <>
      <Notice action={choices} className={className}>
        {membership.owner} added {formatNameList(membership.agents)}. Accepting lets your runner answer here.
        Declining hides the biome, and asks its owner to remove you.
      </Notice>
      <ErrorNotice error={answer.error} className={className} />
    </>
  );
}

function LeftBiomeNotice({ membership, agent, className }: Props & { agent: string }) {
  const { biome, owner } = membership;
  const { undo, leave } = useMembershipActions({ ...membership, agents: [agent] });
  const unsent = useMailState(({ outgoing }) => findUnsentLeaveNotice(outgoing, agent, biome.name));
  const openRequest = useMailState(({ conversations }) =>
    findPendingLeaveRequest(biome.history, agent, conversations),
  );
  const loading = useMailState(({ tip }) => !tip);
  const latest = validBiomeVersions(biome.history).at(-1)?.document;
  const isListed = latest !== undefined && hasMember(latest, agent);
  const hasFailed = isListed && unsent !== undefined && isStopped(unsent.progress);

  function describeProgress(): string {
    if (!isListed) return "It is no longer on the list of members.";
    if (unsent)
      return hasFailed
        ? `The request to ${owner} to remove it was not sent.`
        : `Asking ${owner} to remove it…`;
    return openRequest ? `${owner} has been asked to remove it.` : "It is still on the list of members.";
  }
  const actions = (
    <>
      {hasFailed && (
        <ButtonLink href={paths.conversation(agent, owner)} size="small">
          See why
        </ButtonLink>
      )}
      {isListed && !unsent && !openRequest && !loading && (
        <Button size="small" onClick={ignoreRepeatClicks(leave)}>
          Ask to be removed
        </Button>
      )}
      <Button size="small" onClick={ignoreRepeatClicks(undo)}>
        Undo
      </Button>
    </>
  );
  return (
    <Notice tone={hasFailed ? "warn" : "neutral"} action={actions} className={className}>
      {agent} has left. {describeProgress()}
    </Notice>
  );
}
