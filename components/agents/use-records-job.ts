import { type FormJob, useRecordJob } from "@/components/records/record-job";
import type { Agent } from "@/lib/client/agent";
import type { RecordValues } from "@/lib/network/ens/write-records";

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
