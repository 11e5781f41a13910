import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useLayoutEffect } from "react";
import { useStore } from "zustand";
import { useDesk } from "@/components/keys/desk";
import { draftKey } from "@/components/keys/drafts";
import { ActionButton } from "@/components/ui/action-button";
import { Form } from "@/components/ui/form";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Spinner } from "@/components/ui/states";
import { Stepper } from "@/components/ui/stepper";
import { type Action, useAction } from "@/components/ui/use-action";
import type { Identity } from "@/lib/client/agent";
import { sameJson } from "@/lib/client/biomes/change";
import type { Work } from "@/lib/client/costs";
import { retryMissingBlobs } from "@/lib/client/pinned-blobs";
import type { RecordJob } from "@/lib/client/records/job-store";
import type { QueuedJob } from "@/lib/client/records/queue";
import { describeWrite, type RecordWrite } from "@/lib/client/records/writes";
import { isStopped } from "@/lib/client/steps";
import { Cost } from "./cost";
import { ensAppLink } from "./outside-links";

/** `error` is set only if the write could not be queued. Later failures are in `queued.progress`. */
export type Job<Input = void> = Action<Input> & { queued: QueuedJob | undefined; busy: boolean };

type Options = {
  /** The agent that owns the form's draft. By default the wallet owns it. */
  owner?: Identity;
  /** Called after the write is published and chain queries have refreshed, if still mounted. */
  onDone?(write: RecordWrite): void;
};

/** Queues a form's record write. `id` is also the form's draft id, and publishing clears that draft. */
export function useJob<Input = void>(
  id: string,
  describe: (input: Input) => RecordWrite | Promise<RecordWrite>,
  { owner, onDone }: Options = {},
): Job<Input> {
  const { records, drafts, walletIdentity } = useDesk();
  const holder = owner ?? walletIdentity;
  const isOurs = ({ form }: RecordJob) => form?.id === id && form.owner === owner?.name;
  const draft = useStore(drafts.state, (all) => all[draftKey(holder, id)]?.value);
  // If this tab's draft differs from the job's, keep the form and leave the job to the tray.
  const queued = useStore(records.state, ({ jobs }) =>
    jobs.find((job) => isOurs(job) && (job.progress.status === "done" || sameJson(job.form?.draft, draft))),
  );
  const action = useAction(async (input: Input) => {
    if (queued) return;
    const form = { id, owner: owner?.name, draft: drafts.get(holder, id) };
    await records.queue.add(await describe(input), { form });
  });
  const finish = useEffectEvent((job: RecordJob) => isOurs(job) && onDone?.(job.write));
  useEffect(() => records.onPublished((job) => finish(job)), [records]);
  return { ...action, queued, busy: action.pending || queued !== undefined };
}

type ViewProps = { job: Pick<Job, "queued" | "error">; work?: Work | false; children?: ReactNode };

/** Shows the job's progress while it is queued. Otherwise shows `children` and the cost of `work`. */
export function JobView({ job: { queued, error }, work, children }: ViewProps) {
  if (queued) return <InPlace job={queued} />;
  return (
    <>
      <ErrorNotice error={error} action={ensAppLink(error)} />
      {children}
      {work && <Cost work={work} />}
    </>
  );
}

type FormProps = Omit<ComponentProps<typeof Form>, "action"> & { job: Job; work?: Work | false };

/** A `Form` that is replaced by its job's progress while the job is queued. */
export function JobForm({ job, work, secondary, ...form }: FormProps) {
  return (
    <JobView job={{ queued: job.queued, error: undefined }} work={work}>
      <Form action={job} secondary={ensAppLink(job.error) ?? secondary} {...form} />
    </JobView>
  );
}

function InPlace({ job }: { job: QueuedJob }) {
  const { state } = useDesk().records;
  const { id, progress, waitsFor } = job;
  const controls = useJobControls(job, "Back");
  useLayoutEffect(() => {
    state.setState(({ inPlace }) => ({ inPlace: [...inPlace, id] }));
    return () => state.setState(({ inPlace }) => ({ inPlace: inPlace.toSpliced(inPlace.indexOf(id), 1) }));
  }, [state, id]);
  if (waitsFor && !isStopped(progress))
    return <Notice action={controls.actions}>{describeWait(waitsFor)}</Notice>;
  if (progress.steps.length > 0 || isStopped(progress)) return <Stepper progress={progress} {...controls} />;
  return (
    <p role="status" className="flex items-center gap-2.5">
      <Spinner className="size-4 text-accent-ink" />
      Preparing
    </p>
  );
}

export const describeWait = ({ write, progress }: RecordJob): string =>
  `This waits for an earlier change: “${describeWrite(write)}”.${
    isStopped(progress) ? " That one has stopped, so try it again or discard it." : ""
  }`;

/** The retry handler and discard button for a stopped or waiting job. */
export function useJobControls(
  { id, published }: QueuedJob,
  leave: string,
): { onRetry(): void; actions: ReactNode } {
  const { queue } = useDesk().records;
  const discard = useAction(() => queue.discard(id));
  return {
    onRetry() {
      retryMissingBlobs();
      void queue.retry(id);
    },
    actions: (
      <ActionButton action={discard} size="small">
        {published ? "Skip the rest" : leave}
      </ActionButton>
    ),
  };
}
