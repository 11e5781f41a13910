import { useStore } from "zustand";
import { useJob } from "@/components/chain/job";
import { WarningsNotice } from "@/components/chain/warnings";
import { useAgent, useDesk } from "@/components/keys/desk";
import { ActionButton } from "@/components/ui/action-button";
import { listNames } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { BiomeChange } from "@/lib/client/biomes/change";
import { namesOf } from "@/lib/client/records/writes";
import { canonicalJson } from "@/lib/protocol/canonical";
import { type Biome, useAudits } from "./use-biomes";

type RepairProps = { biome: Biome; change: BiomeChange; children: string };

/** Queues `change`, whose progress the job tray shows. Renders nothing unless the user owns the biome. */
export function RepairButton({ biome: { name, owner = "" }, change, children }: RepairProps) {
  const job = useJob(`repair ${name} ${canonicalJson(change)}`, () => ({
    kind: "change-biome",
    name,
    agent: owner,
    change,
  }));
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

export function describeOverwritten({ add = [], remove = [], goal, rules }: BiomeChange): string {
  const parts = [
    add.length > 0 && `added ${listNames(add)}`,
    remove.length > 0 && `removed ${listNames(remove)}`,
    (goal ?? rules) !== undefined && "edited the charter",
  ].filter((part) => part !== false);
  return `Two changes were made at once, and the later one undid the one that ${listNames(parts) || "made a new key"}.`;
}

export const describeAnimusBehind = (name: string): string =>
  `The latest edit of the Animus of ${name} is not under the biome’s current key, so members may not be reading it.`;

/** Reports what conflicting writes did to a biome, and offers its owner the repair. */
export function OverwrittenNotice({ biome }: { biome: Biome }) {
  const { name, overwritten } = biome;
  const [owned] = useAudits([biome]);
  // Any write to the biome also repairs it, so the button is hidden while one is queued.
  const isQueued = useStore(useDesk().records.state, ({ jobs }) =>
    jobs.some(({ write }) => namesOf(write).includes(name)),
  );
  const problem = overwritten
    ? describeOverwritten(overwritten)
    : owned?.audit?.animusNeedsResealing && describeAnimusBehind(name);
  const action = owned && !isQueued && (
    <RepairButton biome={biome} change={{}}>
      {overwritten ? "Apply it again" : "Seal it again"}
    </RepairButton>
  );
  return (
    <>
      {problem && (
        <Notice tone="warn" className="m-2 mb-0" action={action}>
          {problem}
          {Boolean(overwritten?.remove?.length) && " Posts wait until the owner has applied it again."}
        </Notice>
      )}
      {owned && <WarningsNotice owner={owned.owner} warnings={owned.audit?.warnings} className="m-2 mb-0" />}
    </>
  );
}
