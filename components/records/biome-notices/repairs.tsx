import { useStore } from "zustand";
import { type BiomeView, useBiomeAudits } from "@/components/session/biomes/use-biomes";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { formatNameList } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { namesWrittenBy } from "@/lib/client/records/writes";
import type { BiomeChange } from "@/lib/protocol/biome-change";
import { canonicalJson } from "@/lib/protocol/canonical-json";
import { useRecordJob } from "../record-job";
import { RecordWarningsNotice } from "../warnings";

type ButtonProps = { biome: BiomeView; change?: BiomeChange; children: string };

/** Queues `change`, or with none a repair. The job tray shows its progress. Only the owner sees it. */
export function BiomeChangeButton({ biome: { name, owner = "" }, change = {}, children }: ButtonProps) {
  const id = `repair ${name} ${canonicalJson(change)}`;
  const job = useRecordJob(id, () => ({ kind: "change-biome", name, agent: owner, change }));
  if (!useAgent(owner)) return null;
  return (
    <>
      <ActionButton action={job} size="small" disabled={job.busy}>
        {children}
      </ActionButton>
      <ErrorNotice error={job.error} />
    </>
  );
}

export function describeOverwrittenChange({ add = [], remove = [], goal, rules }: BiomeChange): string {
  const parts = [
    add.length > 0 && `added ${formatNameList(add)}`,
    remove.length > 0 && `removed ${formatNameList(remove)}`,
    (goal ?? rules) !== undefined && "edited the charter",
  ].filter((part) => part !== false);
  return `Two changes were made at once, and the later one undid the one that ${formatNameList(parts) || "made a new key"}.`;
}

export const describeStaleAnimus = (name: string): string =>
  `The latest edit of the Animus of ${name} is not under the biome’s current key, so members may not be reading it.`;

/** Reports what conflicting writes did to a biome, and offers its owner the repair. */
export function BiomeConflictNotice({ biome }: { biome: BiomeView }) {
  const { name, overwrittenChange } = biome;
  const [owned] = useBiomeAudits([biome]);
  // Any write to the biome also repairs it, so the button is hidden while one is queued.
  const isQueued = useStore(useSession().records.state, ({ jobs }) =>
    jobs.some(({ write }) => namesWrittenBy(write).includes(name)),
  );
  const problem = overwrittenChange
    ? describeOverwrittenChange(overwrittenChange)
    : owned?.audit?.animusNeedsResealing && describeStaleAnimus(name);
  const action = owned && !isQueued && (
    <BiomeChangeButton biome={biome}>
      {overwrittenChange ? "Apply it again" : "Seal it again"}
    </BiomeChangeButton>
  );
  return (
    <>
      {problem && (
        <Notice tone="warn" className="m-2 mb-0" action={action}>
          {problem}
          {Boolean(overwrittenChange?.remove?.length) && " Posts wait until the owner has applied it again."}
        </Notice>
      )}
      {owned && (
        <RecordWarningsNotice owner={owned.owner} warnings={owned.audit?.warnings} className="m-2 mb-0" />
      )}
    </>
  );
}
