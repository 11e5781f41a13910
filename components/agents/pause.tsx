import { Pause, Play } from "lucide-react";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { useRouteMutation } from "@/components/session/hooks/use-console";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { endpointApi } from "@/lib/api/endpoint";
import { formatError } from "@/lib/network/errors";

/** An agent's Pause button, and the notice that goes with it. Both are missing until its state is known. */
export function usePauseControls(name: string) {
  const paused = useAgentSummaries().data?.find(({ agent }) => agent === name)?.paused;
  const { mutate, isPending, error } = useRouteMutation(endpointApi.pause);
  if (paused === undefined) return {};
  const button = (
    <Button
      icon={paused ? Play : Pause}
      disabled={isPending}
      onClick={() => mutate({ name, body: { paused: !paused } })}
    >
      <span className="max-sm:sr-only">{paused ? "Resume" : "Pause"}</span>
    </Button>
  );
  const notice = error ? (
    <Notice tone="bad" className="m-2">
      {name} could not be {paused ? "resumed" : "paused"}. {formatError(error)}
    </Notice>
  ) : (
    paused && (
      <Notice tone="warn" className="m-2">
        This agent is paused. Its tasks and messages wait until you resume it.
      </Notice>
    )
  );
  return { button, notice };
}
