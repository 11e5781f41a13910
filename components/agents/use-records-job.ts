import { type Job, useJob } from "@/components/chain/job";
import { useWriter } from "@/components/chain/use-writer";
import type { Agent } from "@/lib/client/agent";
import { publishRecords } from "@/lib/client/publish";
import { promptsOf } from "@/lib/client/steps";
import type { RecordValues } from "@/lib/network/ens-setters";

type RecordsJob = { job: Job; write(values: RecordValues, onDone?: () => void): void };

export function useRecordsJob(agent: Agent): RecordsJob {
  const { name } = agent.identity;
  const job = useJob();
  const writerOf = useWriter(agent);
  function write(values: RecordValues, onDone?: () => void): void {
    job.start(async () => {
      const writer = await writerOf(name);
      return [
        {
          label: "Publish the records",
          prompts: promptsOf(writer),
          run: () => publishRecords(agent.network, writer, name, values),
        },
      ];
    }, onDone);
  }
  return { job, write };
}
