import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useLayoutEffect } from "react";
import { useStore } from "zustand";
import { draftKey } from "@/components/session/state/draft-store";
import { useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { Form } from "@/components/ui/form";
import { type AsyncAction, useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Spinner } from "@/components/ui/states";
import { Stepper } from "@/components/ui/stepper";
import type { Identity } from "@/lib/client/agent";
import { retryMissingBlobs } from "@/lib/client/chain/document-loader";
import type { RecordJob } from "@/lib/client/record-queue/job-store";
import type { QueuedRecordJob } from "@/lib/client/record-queue/record-queue";
import type { PlannedWrites } from "@/lib/client/records/costs";
import { describeRecordWrite, type RecordWrite } from "@/lib/client/records/writes";
import { isStopped } from "@/lib/client/steps";
import { sameJson } from "@/lib/protocol/canonical-json";
import { CostEstimate } from "./cost-estimate";
import { renderEnsAppLink } from "./external-links";

/** `error` is set only if the write could not be queued. Later failures are in `queued.progress`. */
export type RecordJobAction<Input = void> = AsyncAction<Input> & {
  queued: QueuedRecordJob | undefined;
  busy: boolean;
};

type RecordJobOptions = {
  /** The agent that owns the form's draft. By default the wallet owns it. */
  owner?: Identity;
  /** Called after the write is published and chain queries have refreshed, if still mounted. */
  onDone?(write: RecordWrite): void;
};

/** Queues a form's record write. `id` is also the form's draft id, and publishing clears that draft. */
export function useRecordJob<Input = void>(
  id: string,
  createWrite: (input: Input) => RecordWrite | Promise<RecordWrite>,
  { owner, onDone }: RecordJobOptions = {},
): RecordJobAction<Input> {
  const { records, drafts, walletIdentity } = useSession();
  const draftOwner = owner ?? walletIdentity;
  const isFromThisForm = ({ form }: RecordJob) => form?.id === id && form.owner === owner?.name;
  const draft = useStore(drafts.state, (all) => all[draftKey(draftOwner, id)]?.value);
  // If this tab's draft differs from the job's, keep the form and leave the job to the tray.
  const queued = useStore(records.state, ({ jobs }) =>
    jobs.find(
      (job) => isFromThisForm(job) && (job.progress.status === "done" || sameJson(job.form?.draft, draft)),
    ),
  );
  const action = useAction(async (input: Input) => {
    if (queued) return;
    const form = { id, owner: owner?.name, draft: drafts.get(draftOwner, id) };
    await records.queue.add(await createWrite(input), { form });
  });
  const finish = useEffectEvent((job: RecordJob) => isFromThisForm(job) && onDone?.(job.write));
  useEffect(() => records.onPublished((job) => finish(job)), [records]);
  return { ...action, queued, busy: action.pending || queued !== undefined };
}

type ViewProps = {
  job: Pick<RecordJobAction, "queued" | "error">;
  work?: PlannedWrites | false;
  children?: ReactNode;
};

/** Shows the job's progress while it is queued. Otherwise shows `children` and the cost of `work`. */
export function RecordJobView({ job: { queued, error }, work, children }: ViewProps) {
  if (queued) return <InlineJob job={queued} />;
  return (
    <>
      <ErrorNotice error={error} action={renderEnsAppLink(error)} />
      {children}
      {work && <CostEstimate work={work} />}
    </>
  );
}

type FormProps = Omit<ComponentProps<typeof Form>, "action"> & {
  job: RecordJobAction;
  work?: PlannedWrites | false;
};

/** A `Form` that is replaced by its job's progress while the job is queued. */
export function RecordJobForm({ job, work, secondary, ...form }: FormProps) {
  return (
    <RecordJobView job={{ queued: job.queued, error: undefined }} work={work}>
      <Form action={job} secondary={renderEnsAppLink(job.error) ?? secondary} {...form} />
    </RecordJobView>
  );
}

function InlineJob({ job }: { job: QueuedRecordJob }) {
  const { state } = useSession().records;
  const { id, progress, waitsFor } = job;
  const controls = useJobControls(job, "Back");
  useLayoutEffect(() => {
    state.setState(({ inlineJobIds }) => ({ inlineJobIds: [...inlineJobIds, id] }));
    return () =>
      state.setState(({ inlineJobIds }) => ({
        inlineJobIds: inlineJobIds.toSpliced(inlineJobIds.indexOf(id), 1),
      }));
  }, [state, id]);
  if (waitsFor && !isStopped(progress))
    return <Notice action={controls.actions}>{describeBlockingJob(waitsFor)}</Notice>;
  if (progress.steps.length > 0 || isStopped(progress)) return <Stepper progress={progress} {...controls} />;
  return (
    <p role="status" className="flex items-center gap-2.5">
      <Spinner className="size-4 text-accent-ink" />
      Preparing
    </p>
  );
}

export const describeBlockingJob = ({ write, progress }: RecordJob): string =>
  `This waits for an earlier change: “${describeRecordWrite(write)}”.${
    isStopped(progress) ? " That one has stopped, so try it again or discard it." : ""
  }`;

/** The retry handler and discard button for a stopped or waiting job. */
export function useJobControls(
  { id, published }: QueuedRecordJob,
  discardLabel: string,
): { onRetry(): void; actions: ReactNode } {
  const { queue } = useSession().records;
  const discard = useAction(() => queue.discard(id));
  return {
    onRetry() {
      retryMissingBlobs();
      void queue.retry(id);
    },
    actions: (
      <ActionButton action={discard} size="small">
        {published ? "Skip the rest" : discardLabel}
      </ActionButton>
    ),
  };
}
