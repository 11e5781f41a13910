import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { explain, isDeclined } from "@/lib/network/errors";
import { useDesk } from "./desk";
import { mayReachSettings } from "./use-settings";

/** For names that the wallet signs for, once their session has run out. */
export function SignInNotice({ className }: { className?: string }) {
  const desk = useDesk();
  const queries = useQueryClient();
  const { mutate, error } = useMutation({
    mutationFn: () => desk.session.signIn(desk.wallet),
    onSuccess: () =>
      Promise.all(["settings", "console"].map((key) => queries.invalidateQueries({ queryKey: [key] }))),
  });
  const cutOff = desk.agents.find((agent) => !mayReachSettings(desk, agent));
  if (!cutOff) return null;
  const action = (
    <Button size="small" onClick={() => mutate()}>
      Sign in
    </Button>
  );
  return (
    <Notice action={action} className={className}>
      Sign in to see the tasks of {cutOff.identity.name}, and to share its policy and read marks with your
      other devices. {error && !isDeclined(error) && explain(error)}
    </Notice>
  );
}
