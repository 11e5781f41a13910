import { useQueryClient } from "@tanstack/react-query";
import { useStore } from "zustand";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import { explain, isDeclined } from "@/lib/network/errors";
import { useDesk } from "./desk";
import { hasUserChanges } from "./settings-status";
import { isSignedIn } from "./use-settings";

/** Asks the user to sign in when an agent that signs with the wallet has no valid console session. */
export function SignInNotice({ className }: { className?: string }) {
  const desk = useDesk();
  const queries = useQueryClient();
  const { run, pending, error } = useAction(async () => {
    await desk.session.signIn(desk.wallet);
    await Promise.all([
      ...desk.agents.map((agent) => desk.settings.of(agent).refresh()),
      queries.invalidateQueries({ queryKey: ["console"] }),
    ]);
  });
  const states = useStore(desk.settings.states);
  const cutOff = desk.agents.find((agent) => !isSignedIn(desk, agent));
  if (!cutOff) return null;
  const state = states[cutOff.identity.name];
  const unsaved = state !== undefined && hasUserChanges(state);
  const action = (
    <Button size="small" disabled={pending} onClick={() => run()}>
      Sign in
    </Button>
  );
  return (
    <Notice tone={unsaved ? "warn" : "neutral"} action={action} className={className}>
      {unsaved && "A change is not saved yet. "}
      Sign in to see the tasks of {cutOff.identity.name}, and to share its policy and read marks with your
      other devices. {error !== undefined && !isDeclined(error) && explain(error)}
    </Notice>
  );
}
