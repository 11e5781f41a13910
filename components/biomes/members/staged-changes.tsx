import { KeyRound, type LucideIcon, Minus, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { type RecordJobAction, RecordJobView } from "@/components/records/record-job";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { formatNameList } from "@/components/ui/name";
import type { MemberStaging } from "./use-member-staging";

type Props = { staging: MemberStaging; biome: BiomeView; job: RecordJobAction };

export function StagedMemberChanges({ staging, biome, job }: Props) {
  const { add, remove, wantsNewKey, setWantsNewKey } = staging;
  const stale = biome.staleMembers.filter((name) => !remove.includes(name));
  const transferred = stale.filter((name) => biome.transferredMembers?.includes(name));
  const rekeyed = stale.filter((name) => !transferred.includes(name));
  const forcesNewKey = remove.length + stale.length > 0;
  const newKey = forcesNewKey || wantsNewKey;
  const isRepairOnly = add.length + remove.length === 0;
  const readablePosts = newKey
    ? "posts from now on, but not those under earlier keys"
    : "every post since the key last changed";

  return (
    <section
      aria-label="Staged changes"
      className="space-y-3 rounded-xl border border-line-strong bg-raised p-3 shadow-xs"
    >
      <h3 className="font-medium">Staged changes</h3>
      <RecordJobView job={job} work={{ records: newKey ? 3 : 2 }}>
        <ul className="space-y-2.5 text-[13px]">
          <ChangeItem icon={Plus} colour="text-good" names={add}>
            will join, and can read the Animus and {readablePosts}.
          </ChangeItem>
          <ChangeItem icon={Minus} colour="text-bad" names={remove}>
            will leave, keeping the posts so far and reading nothing newer.
          </ChangeItem>
          <ChangeItem icon={Minus} colour="text-bad" names={transferred}>
            changed hands, and will leave. To admit the new owner, add the name again afterwards.
          </ChangeItem>
          <ChangeItem icon={KeyRound} colour="text-warn" names={rekeyed}>
            moved to new keys. The old ones can still read this biome.
          </ChangeItem>
        </ul>
        {forcesNewKey ? (
          <p className="text-[13px] text-muted">The biome gets a new key, and its Animus is sealed again.</p>
        ) : (
          <Checkbox
            label="Make a new key"
            hint="Newcomers will not be able to read earlier posts."
            checked={wantsNewKey}
            onChange={setWantsNewKey}
          />
        )}
        <div className="flex gap-2">
          {!isRepairOnly && <Button onClick={staging.clear}>Discard</Button>}
          <ActionButton action={job} variant="primary" className="flex-1" disabled={job.busy}>
            {isRepairOnly ? "Repair" : "Apply"}
          </ActionButton>
        </div>
      </RecordJobView>
    </section>
  );
}

type ChangeItemProps = { icon: LucideIcon; colour: string; names: string[]; children: ReactNode };

function ChangeItem({ icon: Icon, colour, names, children }: ChangeItemProps) {
  if (names.length === 0) return null;
  return (
    <li className="flex gap-2">
      <Icon aria-hidden className={`mt-0.5 size-4 shrink-0 ${colour}`} />
      <span className="wrap-anywhere text-muted">
        <span className="font-medium text-ink">{formatNameList(names)}</span> {children}
      </span>
    </li>
  );
}
