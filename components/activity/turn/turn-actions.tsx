import { Check, CircleStop, Hand, Play, RotateCw, X } from "lucide-react";
import type { ReactNode } from "react";
import { useConsoleApi, useConsoleMutation } from "@/components/session/hooks/use-console";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { formatDuration } from "@/components/ui/duration";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { useNow } from "@/components/ui/time";
import { sendDecision } from "@/lib/client/activity/activity-client";
import type { Decision } from "@/lib/client/activity/decision";
import { type Approval, isOpenState, mayRunAgain, type Turn } from "@/lib/client/activity/turn";
import { setToolAllowed } from "@/lib/client/settings/allowed-tools";
import { showHiddenCharacters } from "@/lib/protocol/text";

function useDecision(turn: Turn) {
  const { api } = useConsoleApi();
  const { settings } = useSession();
  const agent = useAgent(turn.agent);
  const { mutateAsync } = useConsoleMutation(
    async ({ action, allow }: { action: Decision["action"]; allow?: string }) => {
      if (!agent) throw new Error(`${turn.agent} is not one of your agents.`);
      if (allow) {
        await settings.change(agent, setToolAllowed(allow, true));
        await settings.get(agent).save();
      }
      await sendDecision(api, agent, turn, action);
    },
  );
  const decision = useAction(mutateAsync);
  const as = (action: Decision["action"], allow?: string) => ({
    run: () => decision.run({ action, allow }),
    pending: decision.pending || decision.succeeded,
  });
  const status =
    decision.pending && agent?.signer.prompts
      ? "Sign the decision in your wallet."
      : decision.succeeded && "Sent to its runner.";
  return { as, status, error: decision.error };
}

const STATUS_CLASS = "text-muted text-xs empty:hidden";

/** Stop for an open turn, Retry for a failed one, and Answer for a skipped one. */
export function TurnButton({ turn }: { turn: Turn }) {
  const isOpen = isOpenState(turn.state);
  return (
    (isOpen || mayRunAgain(turn)) && (
      <DecisionButton key={`${turn.id} ${isOpen}`} turn={turn} isOpen={isOpen} />
    )
  );
}

function DecisionButton({ turn, isOpen }: { turn: Turn; isOpen: boolean }) {
  const { as, status, error } = useDecision(turn);
  const [label, icon] = isOpen
    ? ["Stop", CircleStop]
    : turn.state === "skipped"
      ? ["Answer", Play]
      : ["Retry", RotateCw];
  return (
    <>
      <span role="status" className={STATUS_CLASS}>
        {status}
      </span>
      <ActionButton size="small" icon={icon} action={as(isOpen ? "stop" : "retry")}>
        {label}
      </ActionButton>
      <ErrorNotice className="basis-full" error={error} />
    </>
  );
}

/** `children` go beside the heading. */
export function ApprovalCard({ turn, children }: { turn: Turn; children?: ReactNode }) {
  const { approval } = turn;
  return approval && <PendingApproval key={approval.id} {...{ turn, approval, children }} />;
}

function PendingApproval({
  turn,
  approval,
  children,
}: {
  turn: Turn;
  approval: Approval;
  children: ReactNode;
}) {
  const { as, status, error } = useDecision(turn);
  const { title, text, tool, expiresAt } = approval;
  const minutesLeft = Math.max(1, Math.round((expiresAt - useNow(true)) / 60_000));
  return (
    <section
      aria-label={`Approval for ${turn.agent}`}
      className="w-full min-w-0 space-y-2.5 rounded-xl border border-warn/40 bg-warn-soft/50 p-3.5"
    >
      <div className="flex items-start gap-2.5">
        <Hand aria-hidden className="mt-0.5 size-4 shrink-0 text-warn" />
        <div className="wrap-anywhere min-w-0 flex-1">
          <h3>
            <span className="font-medium">{turn.agent}</span> asks to run{" "}
            <bdi className="font-medium">{showHiddenCharacters(title)}</bdi>
          </h3>
          <p className="line-clamp-2 text-[13px] text-muted">
            For {turn.from ?? "a caller"}: <bdi>{turn.question}</bdi>
          </p>
        </div>
        {children}
      </div>
      {/* The whole action is shown, with no scrolling, so that nothing can hide below the fold. */}
      <pre
        dir="ltr"
        className="wrap-anywhere whitespace-pre-wrap rounded-lg border bg-raised p-2.5 font-mono text-xs leading-relaxed"
      >
        {showHiddenCharacters(text)}
      </pre>
      <ErrorNotice error={error} />
      <div className="flex flex-wrap items-center justify-end gap-2">
        <span role="status" className="min-w-0 flex-1 basis-40 text-muted text-xs max-sm:basis-full">
          {status || `Refused in ${formatDuration(60_000 * minutesLeft)}, unless you approve it.`}
        </span>
        <ActionButton size="small" icon={X} action={as("deny")}>
          Deny
        </ActionButton>
        {tool && (
          <ActionButton
            size="small"
            className="max-w-full"
            title={`${turn.agent} will use it without asking, for any caller`}
            action={as("approve", tool)}
          >
            <span className="truncate">
              Always allow {tool === title ? "this tool" : showHiddenCharacters(tool)}
            </span>
          </ActionButton>
        )}
        <ActionButton size="small" variant="primary" icon={Check} action={as("approve")}>
          Approve
        </ActionButton>
      </div>
    </section>
  );
}
