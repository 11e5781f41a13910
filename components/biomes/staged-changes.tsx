import { KeyRound, type LucideIcon, Minus, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { type Job, JobView } from "@/components/chain/job";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { listNames } from "@/components/ui/name";
import type { Biome } from "./use-biomes";
import type { Staging } from "./use-staging";

type Props = { staging: Staging; biome: Biome; job: Job };

export function StagedChanges({ staging, biome, job }: Props) {
  const { add, remove, wantsNewKey, setWantsNewKey } = staging;
  const stale = biome.stale.filter((name) => !remove.includes(name));
  const transferred = stale.filter((name) => biome.transferred?.includes(name));
  const rekeyed = stale.filter((name) => !transferred.includes(name));
  const forcesNewKey = remove.length + stale.length > 0;
  const newKey = forcesNewKey || wantsNewKey;
  const onlyMends = add.length + remove.length === 0;

  return (
    <section
      aria-label="Staged changes"
      className="space-y-3 rounded-xl border border-line-strong bg-raised p-3 shadow-xs"
    >
      <h3 className="font-medium">Staged changes</h3>
      <JobView job={job} work={{ records: newKey ? 3 : 2 }}>
        <ul className="space-y-2.5 text-[13px]">
          <Consequence icon={Plus} colour="text-good" names={add}>
            will join, and can read the Animus and{" "}
            {newKey
              ? "posts from now on, but not those under earlier keys"
              : "every post since the key last changed"}
            .
          </Consequence>
          <Consequence icon={Minus} colour="text-bad" names={remove}>
            will leave, keeping the posts so far and reading nothing newer.
          </Consequence>
          <Consequence icon={Minus} colour="text-bad" names={transferred}>
            changed hands, and will leave. To admit the new owner, add the name again afterwards.
          </Consequence>
          <Consequence icon={KeyRound} colour="text-warn" names={rekeyed}>
            moved to new keys. The old ones can still read this biome.
          </Consequence>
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
          {!onlyMends && <Button onClick={staging.clear}>Discard</Button>}
          <ActionButton action={job} look="primary" className="flex-1" disabled={job.busy}>
            {onlyMends ? "Mend" : "Apply"}
          </ActionButton>
        </div>
      </JobView>
    </section>
  );
}

function Consequence({
  icon: Icon,
  colour,
  names,
  children,
}: {
  icon: LucideIcon;
  colour: string;
  names: string[];
  children: ReactNode;
}) {
  if (names.length === 0) return null;
  return (
    <li className="flex gap-2">
      <Icon aria-hidden className={`mt-0.5 size-4 shrink-0 ${colour}`} />
      <span className="wrap-anywhere text-muted">
        <span className="font-medium text-ink">{listNames(names)}</span> {children}
      </span>
    </li>
  );
}
