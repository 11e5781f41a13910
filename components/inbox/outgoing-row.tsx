import { Paperclip } from "lucide-react";
import type { ReactNode } from "react";
import { policyRefusalIn } from "@/components/agents/policy-labels";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { counted } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { Spinner } from "@/components/ui/states";
import { Stepper, Stopped } from "@/components/ui/stepper";
import type { Outgoing } from "@/lib/client/send/outbox";
import { isStopped } from "@/lib/client/steps";
import { Bubble } from "./bubble";
import { PolicyLink } from "./policy-link";

export type OutgoingActions = Record<"onRetry" | "onEdit" | "onDiscard", (outgoing: Outgoing) => void>;

export function OutgoingRow({
  outgoing,
  quote,
  onRetry,
  onEdit,
  onDiscard,
}: OutgoingActions & { outgoing: Outgoing; quote: ReactNode }) {
  const { from, letter, progress, delivery, obstacle } = outgoing;
  // Once a nonce is reserved the message may still arrive, so editing it could send a duplicate.
  const actions = delivery.slot ? (
    <Button size="small" title="It may still arrive" onClick={() => onDiscard(outgoing)}>
      Stop trying
    </Button>
  ) : (
    <Button size="small" onClick={() => onEdit(outgoing)}>
      Edit
    </Button>
  );
  const refusal = progress.status === "failed" && policyRefusalIn(progress.error);
  const stepper = {
    progress: refusal ? { ...progress, error: refusal } : progress,
    actions: (
      <>
        {actions}
        {refusal && <PolicyLink agent={from} />}
      </>
    ),
    onRetry: () => onRetry(outgoing),
  };
  return (
    <Bubble own from={from} text={letter.text} quote={quote}>
      {letter.pins && <Badge icon={Paperclip}>{counted(letter.pins.length, "pinned message")}</Badge>}
      {progress.steps.some(({ prompts }) => prompts > 0) ? (
        <div className="mt-1 w-80 max-w-full rounded-xl border p-3 text-[13px]">
          <Stepper {...stepper} />
        </div>
      ) : isStopped(progress) ? (
        <div className="mt-1 max-w-lg">
          <Stopped {...stepper} />
        </div>
      ) : obstacle ? (
        <Notice tone="warn" action={actions} className="mt-1 max-w-lg">
          {obstacle} This is sent as soon as it can be.
        </Notice>
      ) : (
        <p className="flex h-6 items-center gap-1.5 px-1 text-muted text-xs">
          <Spinner className="size-3" />
          Sending
        </p>
      )}
    </Bubble>
  );
}
