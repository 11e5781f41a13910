import Link from "next/link";
import { onFirstClick } from "@/components/inbox/first-click";
import { useMail } from "@/components/inbox/mail-context";
import { useAllSettings } from "@/components/keys/use-settings";
import { paths } from "@/components/shell/paths";
import { Button, buttonClass } from "@/components/ui/button";
import { listNames } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import { validVersions } from "@/lib/client/biomes/history";
import { openLeaveRequest } from "@/lib/client/membership";
import { hasLeft } from "@/lib/client/settings/settings";
import { isStopped } from "@/lib/client/steps";
import { hasMember } from "@/lib/protocol/biome";
import { unsentNotice, useLeaving } from "./use-leaving";
import type { BiomeMembership } from "./use-membership";

type Props = { membership: BiomeMembership; className?: string };

/** Shows a pending invitation, and a notice with Undo for each of the user's agents that has left. */
export function MembershipNotices({ membership, className }: Props) {
  const settings = useAllSettings();
  const left = Object.keys(settings).filter((agent) => hasLeft(settings[agent], membership.biome.name));
  return (
    <>
      {membership.status === "invited" && <Invitation {...{ membership, className }} />}
      {left.map((agent) => (
        <Departure key={agent} {...{ agent, className }} membership={{ ...membership, agents: [agent] }} />
      ))}
    </>
  );
}

function Invitation({ membership, className }: Props) {
  const leaving = useLeaving(membership);
  const answer = useAction((accepts: boolean) => (accepts ? leaving.accept() : leaving.leave()));
  const choices = (
    <>
      <Button
        size="small"
        look="danger"
        disabled={answer.pending}
        onClick={onFirstClick(() => answer.run(false))}
      >
        Decline
      </Button>
      <Button
        size="small"
        look="primary"
        disabled={answer.pending}
        onClick={onFirstClick(() => answer.run(true))}
      >
        Accept
      </Button>
    </>
  );
  return (
    <>
      <Notice action={choices} className={className}>
        {membership.owner} added {listNames(membership.agents)}. Accepting lets your runner answer here.
        Declining hides the biome, and asks its owner to remove you.
      </Notice>
      <ErrorNotice error={answer.error} className={className} />
    </>
  );
}

function Departure({ membership, agent, className }: Props & { agent: string }) {
  const { biome, owner } = membership;
  const leaving = useLeaving(membership);
  const act = useAction((undoes: boolean) => (undoes ? leaving.undo() : leaving.leave()));
  const unsent = useMail(({ outgoing }) => unsentNotice(outgoing, agent, biome.name));
  const asked = useMail(({ conversations }) => openLeaveRequest(biome.history, agent, conversations));
  const loading = useMail(({ tip }) => !tip);
  const latest = validVersions(biome.history).at(-1)?.document;
  const isListed = latest !== undefined && hasMember(latest, agent);
  const hasFailed = isListed && unsent !== undefined && isStopped(unsent.progress);

  function progress(): string {
    if (!isListed) return "It is no longer on the list of members.";
    if (unsent)
      return hasFailed
        ? `The request to ${owner} to remove it was not sent.`
        : `Asking ${owner} to remove it…`;
    return asked ? `${owner} has been asked to remove it.` : "It is still on the list of members.";
  }
  const actions = (
    <>
      {hasFailed && (
        <Link
          href={paths.conversation(agent, owner)}
          prefetch={false}
          className={buttonClass({ size: "small" })}
        >
          See why
        </Link>
      )}
      {isListed && !unsent && !asked && !loading && (
        <Button size="small" onClick={onFirstClick(() => act.run(false))}>
          Ask to be removed
        </Button>
      )}
      <Button size="small" onClick={onFirstClick(() => act.run(true))}>
        Undo
      </Button>
    </>
  );
  return (
    <Notice tone={hasFailed ? "warn" : "neutral"} action={actions} className={className}>
      {agent} has left. {progress()}
    </Notice>
  );
}
