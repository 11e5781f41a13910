import { Eye, EyeOff } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState } from "react";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Notice } from "@/components/ui/notice";
import { paths } from "@/components/ui/routing/paths";
import { isSettled } from "@/lib/a2a/task/events";
import type { GuardReport } from "@/lib/a2a/task/guard-report";
import { hasUnreleasedOriginals } from "@/lib/a2a/task/originals";
import type { TaskDetail } from "@/lib/api/monitor";
import { useFilterQueryString, useTaskAction } from "../use-tasks";

type Props = {
  detail: TaskDetail;
  report: GuardReport;
  showsOriginal: boolean;
  onShowOriginal(shown: boolean): void;
};

/** Reports what the outbound guard redacted or withheld, and lets the owner read or release the original. */
export function GuardPanel({ detail: { task, events }, report, showsOriginal, onShowOriginal }: Props) {
  const [releasing, setReleasing] = useState(false);
  const { redacted, withheld, outbound } = report;
  const flagged = [...new Set(events.flatMap((event) => ("flagged" in event && event.flagged) || []))];
  if (flagged.length > 0)
    return (
      <Notice tone="warn">
        This caller’s token is trusted, so the guard left in what it found: {flagged.join(", ")}.
      </Notice>
    );
  if (redacted.length + withheld.length === 0) return null;
  const actions = hasUnreleasedOriginals(events) && (
    <>
      <Button size="small" icon={showsOriginal ? EyeOff : Eye} onClick={() => onShowOriginal(!showsOriginal)}>
        {showsOriginal ? "Hide the original" : "Show the original"}
      </Button>
      {isSettled(task.state) && (
        <Button size="small" onClick={() => setReleasing(true)}>
          {outbound ? "Send it…" : "Release it…"}
        </Button>
      )}
    </>
  );
  return (
    <>
      <Notice tone="warn" action={actions}>
        {redacted.length > 0 &&
          `The guard redacted ${outbound ? "this task before it was sent" : "this answer"} (${redacted.join(", ")}). `}
        {withheld.length > 0 && `The guard withheld ${withheld.join(", ")}, since a credential is in it. `}
        {showsOriginal && "You are seeing the original, which nobody else has."}
      </Notice>
      {releasing && <ReleaseDialog id={task.id} outbound={outbound} onClose={() => setReleasing(false)} />}
    </>
  );
}

function ReleaseDialog({ id, outbound, onClose }: { id: string; outbound: boolean; onClose(): void }) {
  const taskAction = useTaskAction(id);
  const router = useRouter();
  const filters = useFilterQueryString();
  async function release(): Promise<void> {
    const next = await taskAction.mutateAsync({ action: "release" });
    if (next.id === id) onClose();
    else router.push(paths.task(next.id) + filters);
  }
  const verb = outbound ? "Send" : "Release";
  return (
    <ConfirmDialog title={`${verb} the original`} confirmLabel={verb} onConfirm={release} onClose={onClose}>
      <p>
        {outbound
          ? "The peer gets a new task with the text as it was written, credentials included."
          : "The caller gets everything that the guard redacted or withheld in this task, credentials included."}{" "}
        This cannot be undone.
      </p>
    </ConfirmDialog>
  );
}
