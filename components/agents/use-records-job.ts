import { type FormJob, useRecordJob } from "@/components/chain/job";
import type { Agent } from "@/lib/client/agent";
import type { RecordValues } from "@/lib/network/ens-setters";

type SetRecordsJob = { job: FormJob<RecordValues>; write(values: RecordValues): void };

export function useSetRecordsJob({ identity }: Agent): SetRecordsJob {
  const job = useRecordJob(
    "records",
    (values: RecordValues) => ({ kind: "records", agent: identity.name, values }),
    {
      owner: identity,
    },
  );
  return { job, write: job.run };
}
