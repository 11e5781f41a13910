import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Spinner } from "@/components/ui/states";
import { Stepper, Stopped } from "@/components/ui/stepper";
import type { Outgoing } from "@/lib/client/send/outbox";
import { isStopped } from "@/lib/client/steps";
import { Bubble } from "./bubble";

export type OutgoingActions = { onRetry(outgoing: Outgoing): void; onEdit(outgoing: Outgoing): void };

export function OutgoingRow({
  outgoing,
  quote,
  onRetry,
  onEdit,
}: OutgoingActions & { outgoing: Outgoing; quote: ReactNode }) {
  const { from, letter, progress, delivery } = outgoing;
  // Once its transaction is out, a message may still arrive, and an edited copy would be a second one.
  const actions = !delivery.tx && (
    <Button size="small" onClick={() => onEdit(outgoing)}>
      Edit
    </Button>
  );
  const stepper = { progress, actions, onRetry: () => onRetry(outgoing) };
  return (
    <Bubble own from={from} text={letter.text} quote={quote}>
      {progress.steps.some(({ prompts }) => prompts > 0) ? (
        <div className="mt-1 w-80 max-w-full rounded-xl border p-3 text-[13px]">
          <Stepper {...stepper} />
        </div>
      ) : isStopped(progress) ? (
        <div className="mt-1 max-w-lg">
          <Stopped {...stepper} />
        </div>
      ) : (
        <p className="flex h-6 items-center gap-1.5 px-1 text-muted text-xs">
          <Spinner className="size-3" />
          Sending
        </p>
      )}
    </Bubble>
  );
}
