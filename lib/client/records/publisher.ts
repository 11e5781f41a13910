import type { RecordUpdate } from "@/lib/network/ens/write-records";
import { TransientError } from "@/lib/network/errors";
import type { Network } from "@/lib/network/network";
import { fixedDelay, retryUntil } from "@/lib/network/retry";
import { comparePositions } from "@/lib/network/rpc/logs";
import type { Signer } from "@/lib/network/rpc/signer";
import { RECORD_KEY } from "@/lib/protocol/records";
import { getPinnedReader } from "../chain/chain-reader";
import type { PinnedReader } from "../chain/pinned-reader";
import { countPrompts, type Step } from "../steps";
import { publishRecordUpdates } from "./ens-writes";
import type { RecordJobContext, RecordJobState } from "./job-context";

/** What a write depends on: records by name and key, and the address and public key of each of `agents`. */
export type ReadSet = { records: [name: string, key: string][]; agents: string[] };

export type UpdateWithWriter = { writer: Signer; update: RecordUpdate };

export type PreparedUpdates = { updates: UpdateWithWriter[]; reads: ReadSet };

/** Signs and uploads the documents to publish, based on the chain at one block. */
export type PrepareUpdates = (reader: PinnedReader) => Promise<PreparedUpdates>;

const MAX_ROUNDS = 8;
const CONFIRM_POLLING = { backoff: fixedDelay(500), retryCount: 60 };

const keepsChangingError = () =>
  new TransientError("The records keep changing elsewhere. Try again when the other device has finished.");

async function fingerprintReads(reader: PinnedReader, { records, agents }: ReadSet): Promise<string> {
  const histories = records.map(([name, key]) => reader.changes(name, key));
  return JSON.stringify(await Promise.all([...histories, ...agents.map((name) => reader.records(name))]));
}

/** Whether the attempt's values reached the chain, even if they have since been overwritten. */
export async function isAttemptMined(network: Network, { attempt }: RecordJobState): Promise<boolean> {
  if (!attempt) return false;
  const reader = await getPinnedReader(network);
  const checks = attempt.updates.flatMap(({ name, values }) =>
    Object.entries(values).map(async ([key, wanted]) => {
      if (key === RECORD_KEY.lineage) return true;
      const changes = await reader.changes(name, key);
      const since = changes.filter(({ block }) => block > attempt.head).map(({ value }) => value);
      // Addresses may come back in a different letter case.
      const same = (value: string) =>
        value === wanted || (/^0x/.test(value) && value.toLowerCase() === wanted.toLowerCase());
      return [...since, changes.at(-1)?.value ?? ""].some(same);
    }),
  );
  return (await Promise.all(checks)).every(Boolean);
}

/** Publishes updates optimistically: they are prepared again if anything that they read has changed. */
export class RecordPublisher {
  #ready: (PreparedUpdates & { head: number; seen: string }) | undefined;

  constructor(
    readonly network: Network,
    readonly job: Pick<RecordJobContext, "state" | "save">,
    readonly build: PrepareUpdates,
  ) {}

  /** `signer` signs the documents, in the step called `label`, and `writer` sends the transaction. */
  steps(label: string, signer: Signer, writer: Signer): Step[] {
    return [
      { label, prompts: countPrompts(signer), run: () => this.prepare() },
      { label: "Publish it", prompts: countPrompts(writer), run: () => this.publish() },
    ];
  }

  async prepare(): Promise<void> {
    if (this.job.state.published) return;
    const reader = await getPinnedReader(this.network);
    const prepared = await this.build(reader);
    this.#ready = { ...prepared, head: reader.head, seen: await fingerprintReads(reader, prepared.reads) };
  }

  /** Revalidates the updates, saves the attempt and returns them. Empty if an earlier attempt was mined. */
  async beginAttempt(): Promise<UpdateWithWriter[]> {
    const { network, job } = this;
    if (job.state.published || (await isAttemptMined(network, job.state))) return [];
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const ready = this.#ready;
      if (ready && ready.seen === (await fingerprintReads(await getPinnedReader(network), ready.reads))) {
        const updates = ready.updates.map(({ update }) => update);
        const values = (job.state.values ?? []).concat(updates.flatMap((each) => Object.values(each.values)));
        await job.save({ attempt: { updates, head: ready.head }, values });
        return ready.updates;
      }
      await this.prepare();
    }
    throw keepsChangingError();
  }

  /** Waits until reads show the write. RPC nodes can lag, and the next write must not use stale records. */
  async confirm(): Promise<void> {
    const { network, job } = this;
    const isVisible = async () => job.state.published || isAttemptMined(network, job.state);
    if (!(await retryUntil(isVisible, CONFIRM_POLLING)))
      throw new TransientError("The network does not show the new records yet.");
    await job.save({ published: true });
  }

  async publish(): Promise<void> {
    // Keep the order, so that a biome's document is never published before the address that signed it.
    for (let rest = await this.beginAttempt(); rest[0]; ) {
      const { writer } = rest[0];
      const end = rest.findIndex((each) => each.writer.address !== writer.address);
      const together = end < 0 ? rest : rest.slice(0, end);
      const updates = together.map(({ update }) => update);
      await publishRecordUpdates(this.network, writer, updates);
      rest = rest.slice(together.length);
    }
    await this.confirm();
  }
}

/** Publishes the updates from `repair` until there are none, since a repair can itself conflict. */
export async function publishRepairs(
  network: Network,
  job: RecordJobContext,
  repair: PrepareUpdates,
): Promise<void> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    // A repair is derived from the chain alone, so its attempt does not need to survive a reload.
    const state: RecordJobState = { values: job.state.values };
    async function save(change: RecordJobState): Promise<void> {
      Object.assign(state, change);
      if (change.values) await job.save({ values: change.values });
    }
    let isNeeded = false;
    const publisher = new RecordPublisher(network, { state, save }, async (reader) => {
      const prepared = await repair(reader);
      isNeeded = prepared.updates.length > 0;
      return prepared;
    });
    await publisher.prepare();
    if (!isNeeded) return;
    await publisher.publish();
  }
  throw keepsChangingError();
}

export const NO_UPDATES: PreparedUpdates = { updates: [], reads: { records: [], agents: [] } };

/** After a conflict only the later writer repairs it. If both did, their repairs would conflict too. */
export async function isLastWriter(
  reader: PinnedReader,
  job: RecordJobContext,
  name: string,
  keys: string[],
): Promise<boolean> {
  const changes = (await Promise.all(keys.map((key) => reader.changes(name, key)))).flat();
  const last = changes.sort(comparePositions).at(-1);
  return last !== undefined && (job.state.values ?? []).includes(last.value);
}
