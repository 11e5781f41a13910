import type { QueryClient } from "@tanstack/react-query";
import { createStore } from "zustand";
import { walletStorageIdentity } from "@/lib/client/identity/wallet-identity";
import type { JobSourceForm, RecordJob } from "@/lib/client/record-queue/job-store";
import { type QueuedRecordJob, RecordQueue } from "@/lib/client/record-queue/record-queue";
import { toAccountAgent, type WriterAccount } from "@/lib/client/records/account";
import type { RecordWarning } from "@/lib/client/records/warning";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import type { DraftStore } from "./draft-store";
import type { SettingsRegistry } from "./settings-registry";
import type { VaultWriterAccount } from "./vault-account";

const REFRESH_MS = 3000;

type RecordJobsState = {
  jobs: QueuedRecordJob[];
  /** The jobs that a form is showing inline, which the tray omits. */
  inlineJobIds: string[];
  /** Warnings from jobs that finished in this tab, kept until the user has seen them. */
  warnings: RecordWarning[];
  /** The user's biomes. Key rotation needs them when the directory is incomplete. */
  biomes: string[];
};

export type RecordJobs = ReturnType<typeof createRecordJobs>;

type RecordJobsOptions = {
  account: VaultWriterAccount & Pick<WriterAccount, "machines" | "archive">;
  store(): SealedStore;
  drafts: DraftStore;
  settings: SettingsRegistry;
  queries: QueryClient;
};

/** The queue of record writes and its state. It lives outside React, so it survives navigation. */
export function createRecordJobs({ account, store, drafts, settings, queries }: RecordJobsOptions) {
  const { network, descriptor } = account.link;
  const state = createStore<RecordJobsState>(() => ({
    jobs: [],
    inlineJobIds: [],
    warnings: [],
    biomes: [],
  }));
  const listeners = new Set<(job: RecordJob) => void>();
  let otherTabs: BroadcastChannel | undefined;

  async function clearDraft(form: JobSourceForm | undefined, action: "discardIfSame" | "forgetIfGone") {
    if (form?.draft === undefined) return;
    const owner = form.owner
      ? account.identities().find(({ name }) => name === form.owner)
      : walletStorageIdentity(account.keyring());
    // Ignore errors: a leftover draft equals the published value, so it does not show as an edit.
    if (owner) await drafts[action](owner, form.id, form.draft).catch(() => {});
  }

  const queue = new RecordQueue({
    network,
    store,
    account: {
      ...account,
      knownBiomes: () => state.getState().biomes,
      settingsOf: (identity) => settings.get(toAccountAgent(account, identity)),
    },
    onChange(jobs, written) {
      const ended = state.getState().jobs.filter(({ id }) => !jobs.some((job) => job.id === id));
      state.setState({ jobs });
      if (written) otherTabs?.postMessage("changed");
      else if (ended.length > 0)
        void queries
          .invalidateQueries({ queryKey: ["chain"] })
          .then(() => Promise.all(ended.map(({ form }) => clearDraft(form, "forgetIfGone"))));
    },
    async onPublished(job, warnings) {
      await queries.invalidateQueries({ queryKey: ["chain"] });
      await clearDraft(job.form, "discardIfSame");
      if (warnings.length > 0) state.setState((now) => ({ warnings: [...now.warnings, ...warnings] }));
      for (const listener of listeners) listener(job);
    },
  });

  return {
    queue,
    state,
    /** Calls `listener` after a job is published and chain queries refresh. Returns an unsubscribe. */
    onPublished(listener: (job: RecordJob) => void): () => void {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    /** Resumes saved jobs and listens to other tabs. Returns a function that stops all work. */
    start(): () => void {
      // If the store or the network is down, keep showing the last known jobs.
      const refresh = () => queue.refresh().catch(() => {});
      otherTabs = new BroadcastChannel(`hermes.records.${descriptor.networkId}`);
      otherTabs.onmessage = refresh;
      void refresh();
      const timer = setInterval(refresh, REFRESH_MS);
      return () => {
        clearInterval(timer);
        otherTabs?.close();
        otherTabs = undefined;
        queue.stop();
      };
    },
  };
}
