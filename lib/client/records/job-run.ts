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

/** The next step would ask the wallet, and nobody on this page has asked for that. */
class PromptNeededError extends Error {
  override name = "PromptNeededError";
}

/** Waits for a transaction that the node knows, and says whether it succeeded. */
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

/** One job's steps on this page or in this process. It is kept between attempts, so nothing is signed twice. */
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
    // Preparing costs an upload, which would be of no use until the user is back.
    if (!mayPrompt && !this.state.published && this.#steps.some(({ prompts }) => prompts > 0))
      throw new PromptNeededError();
    let saving: Promise<unknown> = Promise.resolve();
    await runSteps(this.#steps, (progress) => {
      // If the job has been discarded, the next save that matters finds out.
      if (progress.status === "running") saving = this.jobs.update(this.id, { progress }).catch(() => {});
    }).finally(() => saving);
  }

  /** Finds out what became of an earlier attempt, so that it is not made a second time. */
  async #settle(): Promise<void> {
    const { network } = this.#account.link;
    const { tx, write } = this.state;
    const succeeded = tx !== undefined && (await awaitTransaction(network, tx));
    if (this.state.published) return;
    if (write.kind === "top-up" ? succeeded : await hasLanded(network, this.state))
      await this.save({ published: true });
  }

  /** The signer as this job may use it. It notes each transaction, to wait for it after a reload. */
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
