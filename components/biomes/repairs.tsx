import { JobView, useJob } from "@/components/chain/job";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { listNames } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import type { BiomeChange } from "@/lib/client/biomes/change";
import { type Biome, useBiomeChange } from "./use-biomes";

/** Applies a change with one click. Nothing is shown to someone who does not own the biome. */
export function RepairButton({
  biome,
  change,
  children,
}: {
  biome: Biome;
  change: BiomeChange;
  children: string;
}) {
  const plan = useBiomeChange(biome);
  const job = useJob();
  if (!plan) return null;
  return (
    <>
      <Button size="small" disabled={job.busy} onClick={() => job.start(() => plan(change))}>
        {children}
      </Button>
      {Boolean(job.progress ?? job.refusal) && (
        <Dialog title={`Changing ${biome.name}`} onClose={job.reset}>
          <JobView job={job} />
        </Dialog>
      )}
    </>
  );
}

export function describeOverwritten({ add = [], remove = [], goal, rules }: BiomeChange): string {
  const parts = [
    add.length > 0 && `added ${listNames(add)}`,
    remove.length > 0 && `removed ${listNames(remove)}`,
    (goal ?? rules) !== undefined && "edited the charter",
  ].filter((part) => part !== false);
  return `Two changes were made at once, and the later one undid the one that ${listNames(parts) || "made a new key"}.`;
}

export function OverwrittenNotice({ biome }: { biome: Biome }) {
  const { overwritten } = biome;
  if (!overwritten) return null;
  const action = (
    <RepairButton biome={biome} change={overwritten}>
      Apply it again
    </RepairButton>
  );
  return (
    <Notice tone="warn" className="m-2" action={action}>
      {describeOverwritten(overwritten)}
    </Notice>
  );
}
