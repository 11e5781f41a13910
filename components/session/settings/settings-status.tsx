import { useQueryClient } from "@tanstack/react-query";
import { useStore } from "zustand";
import { ActionButton, RetryButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatNameList } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import type { SettingsState } from "@/lib/client/settings/agent-settings";
import { SignInNeededError, UnreadableSettingsError } from "@/lib/client/settings/remote";
import { formatError, isUserRejection } from "@/lib/network/errors";
import { useSession } from "../unlocked-session";
import { isSignedIn, useSettingsState } from "./use-settings";

/** True for explicit edits only. Automatic changes, such as read marks, are saved silently. */
const hasUserChanges = ({ pending }: SettingsState): boolean => pending.some(({ type }) => type === "set");

function statusText(state: SettingsState): string {
  if (hasUserChanges(state)) return state.status === "unsaved" ? "Not saved" : "Saving…";
  if ("error" in state) return state.settings ? "Last known" : "Not loaded";
  return state.status === "loading" ? "Loading…" : "Saved";
}

export function SettingsSaveStatus({ agent }: { agent: Agent }) {
  const text = statusText(useSettingsState(agent));
  const className = text === "Not saved" ? "font-medium text-[13px] text-bad" : "text-[13px] text-muted";
  return (
    <span role="status" className={className}>
      {text}
    </span>
  );
}

/** Warns about settings that could not be loaded or decrypted, and about unsaved changes. */
export function SettingsNotices({ className }: { className?: string }) {
  const { agents, settings } = useSession();
  const states = useStore(settings.states);
  const failing = agents.flatMap((agent) => {
    const state = states[agent.identity.name];
    return state && "error" in state && !(state.error instanceof SignInNeededError)
      ? { agent, ...state }
      : [];
  });
  const retry = () => Promise.all(failing.map(({ agent }) => settings.get(agent).refresh()));
  const action = <RetryButton onRetry={retry} />;
  const unreadable = failing.filter(({ error }) => error instanceof UnreadableSettingsError);
  const unsaved = failing.filter((each) => !unreadable.includes(each) && hasUserChanges(each));
  const notLoaded = failing.filter((each) => !unreadable.includes(each) && !each.settings);
  const formatNames = (failures: typeof failing) =>
    formatNameList(failures.map(({ agent }) => agent.identity.name));
  return (
    <>
      {unreadable.map(({ agent }) => (
        <ResetNotice key={agent.identity.name} {...{ agent, className }} />
      ))}
      {notLoaded[0] && (
        <Notice tone="bad" {...{ action, className }}>
          The settings of {formatNames(notLoaded)} could not be loaded, so nothing is shown or sent for{" "}
          {notLoaded.length > 1 ? "them" : "it"} yet. {formatError(notLoaded[0].error)}
        </Notice>
      )}
      {unsaved[0] && (
        <Notice tone="warn" {...{ action, className }}>
          A change to {formatNames(unsaved)} is not saved yet, so your runners and other devices do not have
          it. {formatError(unsaved[0].error)}{" "}
          {unsaved.every(({ durable }) => durable)
            ? "It is kept here, and saved as soon as it can be."
            : "This browser cannot store it either, so keep this tab open."}
        </Notice>
      )}
    </>
  );
}

function ResetNotice({ agent, className }: { agent: Agent; className?: string }) {
  const { settings } = useSession();
  const reset = useAction(() => settings.get(agent).resetIfUnreadable());
  const action = (
    <ActionButton size="small" variant="danger" action={reset}>
      Reset the settings
    </ActionButton>
  );
  return (
    <>
      <Notice tone="bad" {...{ action, className }}>
        The settings of {agent.identity.name} are sealed to an earlier key that is not here, so nothing is
        shown or sent for it. Import the key file that has that key, or reset its policy, blocks and read
        marks.
      </Notice>
      <ErrorNotice error={reset.error} className={className} />
    </>
  );
}

/** Asks the user to sign in when an agent that signs with the wallet has no valid console session. */
export function SignInNotice({ className }: { className?: string }) {
  const session = useSession();
  const queries = useQueryClient();
  const { run, pending, error } = useAction(async () => {
    await session.session.signIn(session.wallet);
    await Promise.all([
      ...session.agents.map((agent) => session.settings.get(agent).refresh()),
      queries.invalidateQueries({ queryKey: ["console"] }),
    ]);
  });
  const states = useStore(session.settings.states);
  const signedOut = session.agents.find((agent) => !isSignedIn(session, agent));
  if (!signedOut) return null;
  const state = states[signedOut.identity.name];
  const unsaved = state !== undefined && hasUserChanges(state);
  const action = (
    <Button size="small" disabled={pending} onClick={() => run()}>
      Sign in
    </Button>
  );
  return (
    <Notice tone={unsaved ? "warn" : "neutral"} action={action} className={className}>
      {unsaved && "A change is not saved yet. "}
      Sign in to see the tasks of {signedOut.identity.name}, and to share its policy and read marks with your
      other devices. {error !== undefined && !isUserRejection(error) && formatError(error)}
    </Notice>
  );
}
