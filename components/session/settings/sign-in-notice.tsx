import { useQueryClient } from "@tanstack/react-query";
import { useStore } from "zustand";
import { Button } from "@/components/ui/button";
import { useAction } from "@/components/ui/hooks/use-action";
import { Notice } from "@/components/ui/notice";
import { formatError, isUserRejection } from "@/lib/network/errors";
import { useSession } from "../unlocked-session";
import { hasUserChanges } from "./settings-status";
import { isSignedIn } from "./use-settings";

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
