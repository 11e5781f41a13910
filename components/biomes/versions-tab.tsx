import { KeyRound } from "lucide-react";
import { useMemo } from "react";
import { useDesk } from "@/components/keys/desk";
import { PageBody, Section } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Hash } from "@/components/ui/copy";
import { listNames } from "@/components/ui/name";
import { Rows } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { Identity } from "@/lib/client/agent";
import { differenceBetween, sameJson } from "@/lib/client/biomes/change";
import { revisionsOf } from "@/lib/client/biomes/crossings";
import { keyIn } from "@/lib/client/biomes/keys";
import { isValid } from "@/lib/client/pinned";
import { type BiomeDocument, needsNewKey } from "@/lib/protocol/biome";
import { RepairButton } from "./repairs";
import type { Biome } from "./use-biomes";

const KEY_KEPT = "Old key kept";

function changesIn(before: BiomeDocument | undefined, after: BiomeDocument, crossed: boolean): string[] {
  const { add, remove, rekeyed, goal, rules } = differenceBetween(before, after);
  return [
    add.length > 0 && (before ? `${listNames(add, 8)} joined.` : `Founded with ${listNames(add, 8)}.`),
    remove.length > 0 && `${listNames(remove, 8)} left.`,
    rekeyed.length > 0 && `${listNames(rekeyed, 8)} moved to new keys.`,
    goal !== undefined && "The goal changed.",
    rules !== undefined && "The rules changed.",
    before !== undefined && before.ownerEns !== after.ownerEns && `${after.ownerEns} became the owner.`,
    crossed && "It replaced a change that was made at the same time.",
  ].filter((line) => line !== false);
}

/** Only a member of both versions can compare keys. Others infer a new key from a removal or rotation. */
function keyChange(before: BiomeDocument, after: BiomeDocument, readers: Identity[]): string | undefined {
  const both = readers
    .map((reader) => [keyIn(before, reader), keyIn(after, reader)])
    .find(([old, now]) => old && now);
  const isDue = needsNewKey(before.members, after.members);
  if (both ? !sameJson(both[0], both[1]) : isDue) return "New key";
  return isDue ? KEY_KEPT : undefined;
}

export function VersionsTab({ biome }: { biome: Biome }) {
  const { history } = biome;
  const { identities } = useDesk().keyring;
  const rows = useMemo(() => {
    const crossed = revisionsOf(history).flatMap((revision) => (revision.crossed ? revision.index : []));
    return history.versions.map((version, index) => {
      const before = history.versions.slice(0, index).findLast(isValid)?.document;
      if (!isValid(version)) return { version, lines: [version.detail] };
      return {
        version,
        lines: changesIn(before, version.document, crossed.includes(index)),
        key: before && keyChange(before, version.document, identities),
      };
    });
  }, [history, identities]);
  const repair = !biome.current && (
    <RepairButton biome={biome} change={{}}>
      Sign it again
    </RepairButton>
  );
  return (
    <PageBody narrow>
      <Section title="Versions" about="Each change that the biome’s name has recorded." action={repair}>
        <Rows label="Versions">
          {rows.toReversed().map(({ version, lines, key }) => (
            <li key={`${version.position.block}.${version.position.index}`}>
              {isValid(version) ? (
                <span className="font-medium">Version {version.document.version}</span>
              ) : (
                <Badge tone={version.state === "refused" ? "bad" : "warn"}>
                  {version.state === "refused" ? "Refused" : "Unavailable"}
                </Badge>
              )}
              {key && (
                <Badge tone={key === KEY_KEPT ? "warn" : "accent"} icon={KeyRound}>
                  {key}
                </Badge>
              )}
              {isValid(version) && (
                <span className="ml-auto flex items-center gap-3 text-muted text-xs">
                  <Time seconds={version.document.createdAt} />
                  <Hash value={version.root} what="root" />
                </span>
              )}
              <p className="wrap-anywhere -mt-1 w-full text-[13px] text-muted">
                {lines.join(" ") || "The members stayed the same."}
              </p>
            </li>
          ))}
        </Rows>
      </Section>
    </PageBody>
  );
}
