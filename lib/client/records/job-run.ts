import { type Hash, TransactionNotFoundError } from "viem";
import { getTransaction } from "viem/actions";
import { explain, isDeclined } from "@/lib/network/errors";
import type { Network } from "@/lib/network/network";
import { confirm, type Signer, TransactionFailedError } from "@/lib/network/signer";
import type { Agent } from "../agent";
import type { Lookups } from "../lookups";
import { type Progress, runSteps, type Step } from "../steps";
import { type Account, currentAgent } from "./account";
import type { JobContext, JobState } from "./job-context";
import { DiscardedError, type JobStore, type RecordJob } from "./job-store";
import { planWrite } from "./plan";
import { hasLanded } from "./publication";
import type { RecordWarning } from "./warning";

/** The next step would prompt the wallet, but the user has not started or retried the job in this tab. */
class PromptNeededError extends Error {
  override name = "PromptNeededError";
}

/** Waits for a transaction to be mined. Returns `false` if it failed or the node does not know it. */
export async function awaitTransaction(network: Network, hash: Hash): Promise<boolean> {
  try {
    await getTransaction(network.client, { hash });
    await confirm(network, hash);
    return true;
  } catch (error) {
    if (error instanceof TransactionNotFoundError || error instanceof TransactionFailedError) return false;
    throw error;
  }
}

export function stoppedAt({ steps, at }: Progress, error: unknown): Progress {
  if (error instanceof PromptNeededError) return { steps, at, status: "interrupted" };
  return isDeclined(error)
    ? { steps, at, status: "declined" }
    : { steps, at, status: "failed", error: explain(error) };
}

/** Runs one job's steps in this tab or process. It is reused across retries, so nothing is signed twice. */
export class JobRun implements JobContext {
  warnings: RecordWarning[] = [];
  readonly #account: Account;
  #steps: Step[] | undefined;
  #mayPrompt = false;

  constructor(
    readonly id: string,
    readonly jobs: JobStore,
    account: Account,
    readonly signal: AbortSignal,
  ) {
    this.#account = {
      ...account,
      wallet: this.#guard(account.wallet),
      signerOf: (identity) => this.#guard(account.signerOf(identity)),
    };
  }

  get state(): RecordJob {
    const job = this.jobs.get(this.id);
    if (!job) throw new DiscardedError();
    return job;
  }

  save(change: JobState): Promise<void> {
    return this.jobs.update(this.id, change);
  }

  current(lookups: Lookups, { identity }: Agent): Promise<Agent> {
    return currentAgent(this.#account, lookups, identity.name);
  }

  async run({ mayPrompt }: { mayPrompt: boolean }): Promise<void> {
    this.#mayPrompt = mayPrompt;
    await this.#settle();
    this.#steps ??= (await planWrite(this.state.write, this.#account, this)).map((step) => ({
      ...step,
      run: async () => {
        this.signal.throwIfAborted();
        await step.run();
      },
    }));
    // Stop before preparing, whose upload would be wasted until the user returns to answer the prompt.
    if (!mayPrompt && !this.state.published && this.#steps.some(({ prompts }) => prompts > 0))
      throw new PromptNeededError();
    let saving: Promise<unknown> = Promise.resolve();
    await runSteps(this.#steps, (progress) => {
      // Progress is best effort. If the job was discarded, the next required save throws.
      if (progress.status === "running") saving = this.jobs.update(this.id, { progress }).catch(() => {});
    }).finally(() => saving);
  }

  /** Checks whether an earlier attempt was mined, so that it is not sent twice. */
  async #settle(): Promise<void> {
    const { network } = this.#account.link;
    const { tx, write } = this.state;
    const succeeded = tx !== undefined && (await awaitTransaction(network, tx));
    if (this.state.published) return;
    if (write.kind === "top-up" ? succeeded : await hasLanded(network, this.state))
      await this.save({ published: true });
  }

  /** Wraps a signer to block unrequested prompts, and to save each hash so that a reload can wait for it. */
  #guard(signer: Signer): Signer {
    const admit = () => {
      this.signal.throwIfAborted();
      if (signer.prompts && !this.#mayPrompt) throw new PromptNeededError();
    };
    return {
      ...signer,
      async signText(text) {
        admit();
        return signer.signText(text);
      },
      send: async (call) => {
        admit();
        const tx = await signer.send(call);
        await this.jobs.update(this.id, { tx });
        return tx;
      },
      async batcher() {
        const batch = await signer.batcher();
        return (
          batch &&
          (async (calls) => {
            admit();
            return batch(calls);
          })
        );
      },
    };
  }
}
