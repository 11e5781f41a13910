import { Paperclip } from "lucide-react";
import type { ReactNode } from "react";
import { formatPolicyDenial } from "@/components/session/policy-labels";
import { PolicyLink } from "@/components/session/settings/policy-link";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { formatCount } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { ProgressBar } from "@/components/ui/progress-bar";
import { Spinner } from "@/components/ui/states";
import { Stepper, StoppedStepNotice } from "@/components/ui/stepper";
import type { OutboxItem } from "@/lib/client/outbox/outbox";
import { isStopped } from "@/lib/client/steps";
import { MessageBubble } from "./message-bubble";

export type OutgoingActions = Record<"onRetry" | "onEdit" | "onDiscard", (outgoing: OutboxItem) => void>;

type Props = OutgoingActions & { outgoing: OutboxItem; quote: ReactNode };

export function OutgoingRow({ outgoing, quote, onRetry, onEdit, onDiscard }: Props) {
  const { from, letter: message, progress, delivery, obstacle } = outgoing;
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
  const refusal = progress.status === "failed" && formatPolicyDenial(progress.denial);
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
  const [uploaded, chunks] = [delivery.chunksUploaded ?? 0, message.chunks?.length ?? 0];
  const isUploading = uploaded < chunks && !delivery.sealed && !obstacle && !isStopped(progress);
  return (
    <MessageBubble own isUnsent from={from} body={message.text} quote={quote}>
      {message.pins && <Badge icon={Paperclip}>{formatCount(message.pins.length, "pinned message")}</Badge>}
      {isUploading ? (
        <div className="mt-1 w-72 max-w-full px-1">
          <ProgressBar label="Uploading" value={uploaded} max={chunks} onCancel={() => onEdit(outgoing)} />
        </div>
      ) : progress.steps.some(({ prompts }) => prompts > 0) ? (
        <div className="mt-1 w-80 max-w-full rounded-xl border p-3 text-[13px]">
          <Stepper {...stepper} />
        </div>
      ) : isStopped(progress) ? (
        <div className="mt-1 max-w-lg">
          <StoppedStepNotice {...stepper} />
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
    </MessageBubble>
  );
}
