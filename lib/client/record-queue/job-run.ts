import { type Hash, TransactionNotFoundError } from "viem";
import { getTransaction } from "viem/actions";
import type { Network } from "@/lib/network/network";
import { type Signer, TransactionFailedError, waitForConfirmation } from "@/lib/network/rpc/signer";
import type { Agent } from "../agent";
import type { PinnedReader } from "../chain/pinned-reader";
import { loadCurrentAgent, type WriterAccount } from "../records/account";
import type { RecordJobContext, RecordJobState } from "../records/job-context";
import { isAttemptMined } from "../records/publisher";
import type { RecordWarning } from "../records/warning";
import { PromptNeededError, runSteps, type Step } from "../steps";
import { JobDiscardedError, type RecordJob, type RecordJobStore } from "./job-store";
import { planRecordWrite } from "./plan";

/** Waits for a transaction to be mined. Returns `false` if it failed or the node does not know it. */
export async function awaitTransaction(network: Network, hash: Hash): Promise<boolean> {
  try {
    await getTransaction(network.client, { hash });
    await waitForConfirmation(network, hash);
    return true;
  } catch (error) {
    if (error instanceof TransactionNotFoundError || error instanceof TransactionFailedError) return false;
    throw error;
  }
}

/** Runs one job's steps in this tab or process. It is reused across retries, so nothing is signed twice. */
export class RecordJobRun implements RecordJobContext {
  warnings: RecordWarning[] = [];
  readonly #account: WriterAccount;
  #steps: Step[] | undefined;
  #mayPrompt = false;

  constructor(
    readonly id: string,
    readonly jobs: RecordJobStore,
    account: WriterAccount,
    readonly signal: AbortSignal,
  ) {
    this.#account = {
      ...account,
      wallet: this.#wrapSigner(account.wallet),
      signerOf: (identity) => this.#wrapSigner(account.signerOf(identity)),
    };
  }

  get state(): RecordJob {
    const job = this.jobs.get(this.id);
    if (!job) throw new JobDiscardedError();
    return job;
  }

  save(change: RecordJobState): Promise<void> {
    return this.jobs.update(this.id, change);
  }

  current(reader: PinnedReader, { identity }: Agent): Promise<Agent> {
    return loadCurrentAgent(this.#account, reader, identity.name);
  }

  async run({ mayPrompt }: { mayPrompt: boolean }): Promise<void> {
    this.#mayPrompt = mayPrompt;
    await this.#checkEarlierAttempt();
    this.#steps ??= (await planRecordWrite(this.state.write, this.#account, this)).map((step) => ({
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
  async #checkEarlierAttempt(): Promise<void> {
    const { network } = this.#account.link;
    const { tx, write } = this.state;
    const succeeded = tx !== undefined && (await awaitTransaction(network, tx));
    if (this.state.published) return;
    if (write.kind === "top-up" ? succeeded : await isAttemptMined(network, this.state))
      await this.save({ published: true });
  }

  /** Wraps a signer to block unrequested prompts, and to save each hash so that a reload can wait for it. */
  #wrapSigner(signer: Signer): Signer {
    const assertAllowed = () => {
      this.signal.throwIfAborted();
      if (signer.prompts && !this.#mayPrompt) throw new PromptNeededError();
    };
    return {
      ...signer,
      async signText(text) {
        assertAllowed();
        return signer.signText(text);
      },
      send: async (call) => {
        assertAllowed();
        const tx = await signer.send(call);
        await this.jobs.update(this.id, { tx });
        return tx;
      },
      async getBatchSender() {
        const batch = await signer.getBatchSender();
        if (!batch) return undefined;
        return async (calls) => {
          assertAllowed();
          return batch(calls);
        };
      },
    };
  }
}
