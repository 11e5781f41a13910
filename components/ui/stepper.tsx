import clsx from "clsx";
import { Circle, CircleCheck, CirclePause, CircleX, Wallet } from "lucide-react";
import type { ReactNode } from "react";
import { isStopped, type StepProgress } from "@/lib/client/steps";
import { Button } from "./button";
import type { useSteps } from "./hooks/use-steps";
import { formatCount } from "./name";
import { Notice } from "./notice";
import { Spinner } from "./states";

export function formatPromptCount(steps: StepProgress["steps"]): string {
  const count = steps.reduce((sum, { prompts }) => sum + prompts, 0);
  return count === 0 ? "No wallet prompts" : formatCount(count, "wallet prompt");
}

/** `actions` are extra buttons for a stopped job. */
type Props = { progress: StepProgress; onRetry(): void; actions?: ReactNode };

/** The `Stepper` of a `useSteps` run, with a Back button once it has stopped. */
export function StepRunView({ run: { progress, retry, reset } }: { run: ReturnType<typeof useSteps> }) {
  const back = (
    <Button size="small" onClick={reset}>
      Back
    </Button>
  );
  return progress && <Stepper progress={progress} onRetry={retry} actions={back} />;
}

/** Shows a multi-step job: the current step, the wallet prompts left, and how to resume it. */
export function Stepper({ progress, onRetry, actions }: Props) {
  const { steps, at, status } = progress;
  const remaining = steps.slice(at);
  return (
    <div className="space-y-3">
      <ol aria-label="Steps" className="space-y-2 empty:hidden">
        {steps.map(({ label, prompts }, index) => (
          <li
            key={label}
            aria-current={index === at ? "step" : undefined}
            className={clsx("flex items-center gap-2.5", index > at && "text-muted")}
          >
            <StepIcon state={index < at ? "done" : index > at ? "waiting" : status} />
            <span className="wrap-anywhere min-w-0 flex-1">{label}</span>
            {prompts > 0 && index >= at && (
              <Wallet aria-label="Asks your wallet" className="size-3.5 shrink-0 text-muted" />
            )}
          </li>
        ))}
      </ol>
      {status === "running" && remaining.some(({ prompts }) => prompts > 0) && (
        <p role="status" className="text-[13px] text-muted">
          {remaining[0]?.prompts ? "Confirm in your wallet. " : ""}
          {formatPromptCount(remaining)} to go.
        </p>
      )}
      <StoppedStepNotice {...{ progress, onRetry, actions }} />
    </div>
  );
}

const DECLINED = "You declined in your wallet. Continue when you are ready.";
const INTERRUPTED =
  "This was interrupted when its page closed. If your wallet still shows the request, answer it there. Otherwise, continue.";

export function StoppedStepNotice({ progress, onRetry, actions }: Props) {
  if (!isStopped(progress)) return null;
  const failed = progress.status === "failed";
  const buttons = (
    <>
      <Button size="small" onClick={onRetry}>
        {failed ? "Try again" : "Continue"}
      </Button>
      {actions}
    </>
  );
  return (
    <Notice tone={failed ? "bad" : "neutral"} action={buttons}>
      {failed ? progress.error : progress.status === "declined" ? DECLINED : INTERRUPTED}
    </Notice>
  );
}

export function StepIcon({ state }: { state: StepProgress["status"] | "waiting" }) {
  if (state === "running") return <Spinner className="size-4 text-accent-ink" />;
  if (state === "done") return <CircleCheck aria-label="Done" className="size-4 shrink-0 text-good" />;
  if (state === "failed") return <CircleX aria-label="Failed" className="size-4 shrink-0 text-bad" />;
  if (state !== "waiting") return <CirclePause aria-label="Paused" className="size-4 shrink-0 text-muted" />;
  return <Circle aria-hidden className="size-4 shrink-0 text-line-strong" />;
}
