import { type Job, useJob } from "@/components/chain/job";
import type { Agent } from "@/lib/client/agent";
import type { RecordValues } from "@/lib/network/ens-setters";

type RecordsJob = { job: Job<RecordValues>; write(values: RecordValues): void };

export function useRecordsJob({ identity }: Agent): RecordsJob {
  const job = useJob(
    "records",
    (values: RecordValues) => ({ kind: "records", agent: identity.name, values }),
    {
      owner: identity,
    },
  );
  return { job, write: job.run };
}
