import { CloudOff } from "lucide-react";
import { useStore } from "zustand";
import { ActionButton } from "@/components/ui/action-button";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatNameList } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { EmptyState } from "@/components/ui/states";
import type { Agent } from "@/lib/client/agent";
import { SignInNeededError } from "@/lib/client/settings/remote";
import { useSession } from "../unlocked-session";
import { useMailState, useMailStore } from "./mail-context";

/** Why messages are missing from a screen. `agents` are those whose settings failed to load. */
export type MailLoadFailure = { reason: string; agents: Agent[] };

/** Returns the failure that hides the messages of `agent`, or by default of any agent. */
export function useMailLoadFailure(agent?: Agent): MailLoadFailure | undefined {
  const session = useSession();
  const states = useStore(session.settings.states);
  const neverSynced = useMailState(({ sync, tip }) => sync.status === "offline" && !tip);
  const failures = (agent ? [agent] : session.agents).flatMap((each) => {
    const state = states[each.identity.name];
    return state && !state.settings && "error" in state ? { agent: each, error: state.error } : [];
  });
  const agents = failures.map((failure) => failure.agent);
  if (agents.length === 0)
    return neverSynced ? { reason: "The network could not be read.", agents } : undefined;
  const names = formatNameList(agents.map(({ identity }) => identity.name));
  const reason = failures.every(({ error }) => error instanceof SignInNeededError)
    ? `Messages stay hidden until you sign in as ${names}, since its blocks and policy are not known.`
    : `Messages stay hidden until the blocks and policy of ${names} can be loaded.`;
  return { reason, agents };
}

export function ReloadMailButton({ failure }: { failure: MailLoadFailure }) {
  const { settings } = useSession();
  const { wake } = useMailStore();
  const retry = useAction(() => {
    wake();
    return Promise.all(failure.agents.map((agent) => settings.get(agent).read()));
  });
  return (
    <>
      <ActionButton size="small" action={retry}>
        Load again
      </ActionButton>
      <ErrorNotice error={retry.error} className="w-full text-left" />
    </>
  );
}

/** Replaces a list that would otherwise look empty. */
export function LoadFailedState({ what, failure }: { what: string; failure: MailLoadFailure }) {
  const action = <ReloadMailButton failure={failure} />;
  return (
    <EmptyState icon={CloudOff} title={`${what} could not be loaded`} action={action}>
      {failure.reason}
    </EmptyState>
  );
}

type IncompleteListNoticeProps = { failure: MailLoadFailure | undefined; className?: string };

export function IncompleteListNotice({ failure, className }: IncompleteListNoticeProps) {
  if (!failure) return null;
  return (
    <Notice tone="warn" className={className}>
      This list is not complete. {failure.reason}
    </Notice>
  );
}
