import { ChevronDown, Clock } from "lucide-react";
import { usePathname } from "next/navigation";
import { useEffect, useState } from "react";
import { useStore } from "zustand";
import { useMailState, useMailStore } from "@/components/session/mail/mail-context";
import { useSession } from "@/components/session/unlocked-session";
import { Button, IconButton } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { paths } from "@/components/ui/routing/paths";
import { StepIcon, Stepper, StoppedStepNotice } from "@/components/ui/stepper";
import type { QueuedRecordJob } from "@/lib/client/record-queue/record-queue";
import { describeRecordWrite } from "@/lib/client/records/writes";
import { isStopped } from "@/lib/client/steps";
import { describeBlockingJob, useJobControls } from "./record-job";
import { formatWarnings } from "./warnings";

/** Lists the record writes that no form on this screen shows, and warnings from finished writes. */
export function RecordJobTray({ className }: { className: string }) {
  const { state } = useSession().records;
  const { jobs, inlineJobIds, warnings } = useStore(state);
  const pathname = usePathname();
  useQueueSync();
  const shown = jobs.filter(({ id, progress }) => !inlineJobIds.includes(id) && progress.status !== "done");
  // These pages compute the same warnings from the chain, so the tray drops its copies.
  const isOnPage = (name: string) =>
    [paths.overview, paths.biome(name), paths.agent(name)].includes(pathname);
  useEffect(() => {
    if (warnings.some(({ name }) => isOnPage(name)))
      state.setState({ warnings: warnings.filter(({ name }) => !isOnPage(name)) });
  });
  const close = (
    <Button size="small" onClick={() => state.setState({ warnings: [] })}>
      Close
    </Button>
  );
  return (
    <>
      {shown.length > 0 && (
        <ul
          aria-label="Changes in progress"
          className={`max-h-[40dvh] shrink-0 divide-y overflow-y-auto rounded-lg border bg-panel text-[13px] ${className}`}
        >
          {shown.map((job) => (
            <TrayRow key={job.id} job={job} />
          ))}
        </ul>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn" action={close} className={className}>
          {formatWarnings(warnings)}
        </Notice>
      )}
    </>
  );
}

/** Connects the record queue to the mail sync: it gets biomes and new blocks, and wakes the sync. */
function useQueueSync(): void {
  const { records } = useSession();
  const { wake } = useMailStore();
  const biomes = useMailState((mail) => mail.biomes);
  const tip = useMailState((mail) => mail.tip?.hash);
  const stoppedCount = useStore(
    records.state,
    ({ jobs }) => jobs.filter(({ progress }) => isStopped(progress)).length,
  );
  useEffect(() => records.onPublished(wake), [records, wake]);
  useEffect(() => records.state.setState({ biomes }), [records, biomes]);
  useEffect(() => {
    // Check whether a stopped job was mined after all. On failure, the next block triggers a retry.
    if (tip && stoppedCount > 0) records.queue.resumeMined().catch(() => {});
  }, [records, tip, stoppedCount]);
}

function TrayRow({ job }: { job: QueuedRecordJob }) {
  const { write, progress, waitsFor, durable } = job;
  const [open, setOpen] = useState(false);
  const controls = useJobControls(job, "Discard");
  const isWaiting = waitsFor !== undefined && !isStopped(progress);
  const step = progress.steps[progress.at];
  const statusText = step?.prompts ? "Confirm in your wallet." : (step?.label ?? "Preparing");
  return (
    <li className="space-y-2 px-3 py-2">
      <div className="flex min-h-7 items-center gap-2">
        {isWaiting ? (
          <Clock aria-hidden className="size-4 shrink-0 text-muted" />
        ) : (
          <StepIcon state={progress.status} />
        )}
        <p className="wrap-anywhere flex min-w-0 flex-1 flex-wrap gap-x-3">
          <span className="font-medium">{describeRecordWrite(write)}</span>
          <span role="status" className="text-muted">
            {isWaiting ? describeBlockingJob(waitsFor) : !open && !isStopped(progress) && statusText}
            {!durable && " This browser cannot store it, so keep this tab open."}
          </span>
        </p>
        {isWaiting && controls.actions}
        {!isWaiting && progress.steps.length > 0 && (
          <IconButton
            icon={ChevronDown}
            label="Show the steps"
            aria-expanded={open}
            className={open ? "-my-1 rotate-180" : "-my-1"}
            onClick={() => setOpen(!open)}
          />
        )}
      </div>
      {open && !isWaiting ? (
        <div className="pr-2 pl-6">
          <Stepper progress={progress} {...controls} />
        </div>
      ) : (
        <StoppedStepNotice progress={progress} {...controls} />
      )}
    </li>
  );
}
