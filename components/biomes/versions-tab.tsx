import { KeyRound } from "lucide-react";
import { useMemo } from "react";
import { BiomeChangeButton } from "@/components/records/biome-notices/repairs";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useSession } from "@/components/session/unlocked-session";
import { Badge } from "@/components/ui/badge";
import { CopyableHash } from "@/components/ui/copy";
import { formatNameList } from "@/components/ui/name";
import { PageBody, Section } from "@/components/ui/page-layout";
import { RowList } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";
import type { Identity } from "@/lib/client/agent";
import { replayBiomeRevisions } from "@/lib/client/biomes/conflicts";
import { findBiomeKey } from "@/lib/client/biomes/keys";
import { isValidVersion } from "@/lib/client/chain/record-versions";
import { type BiomeDocument, needsNewBiomeKey } from "@/lib/protocol/biome";
import { diffBiomes } from "@/lib/protocol/biome-change";
import { sameJson } from "@/lib/protocol/canonical-json";

const OLD_KEY_KEPT = "Old key kept";

function describeChanges(before: BiomeDocument | undefined, after: BiomeDocument, conflicted: boolean) {
  const { add, remove, rekeyed, goal, rules } = diffBiomes(before, after);
  return [
    add.length > 0 &&
      (before ? `${formatNameList(add, 8)} joined.` : `Founded with ${formatNameList(add, 8)}.`),
    remove.length > 0 && `${formatNameList(remove, 8)} left.`,
    rekeyed.length > 0 && `${formatNameList(rekeyed, 8)} moved to new keys.`,
    goal !== undefined && "The goal changed.",
    rules !== undefined && "The rules changed.",
    before !== undefined && before.ownerEns !== after.ownerEns && `${after.ownerEns} became the owner.`,
    conflicted && "It replaced a change that was made at the same time.",
  ].filter((line) => line !== false);
}

/** Only a member of both versions can compare keys. Others infer a new key from a removal or rotation. */
function describeKeyChange(
  before: BiomeDocument,
  after: BiomeDocument,
  readers: Identity[],
): string | undefined {
  const both = readers
    .map((reader) => [findBiomeKey(before, reader), findBiomeKey(after, reader)])
    .find(([old, now]) => old && now);
  const needsRotation = needsNewBiomeKey(before.members, after.members);
  if (both ? !sameJson(both[0], both[1]) : needsRotation) return "New key";
  return needsRotation ? OLD_KEY_KEPT : undefined;
}

export function VersionsTab({ biome }: { biome: BiomeView }) {
  const { history } = biome;
  const { identities } = useSession().keyring;
  const rows = useMemo(() => {
    const conflicted = replayBiomeRevisions(history).flatMap((revision) =>
      revision.conflicted ? revision.index : [],
    );
    return history.versions.map((version, index) => {
      const before = history.versions.slice(0, index).findLast(isValidVersion)?.document;
      if (!isValidVersion(version)) return { version, lines: [version.detail] };
      return {
        version,
        lines: describeChanges(before, version.document, conflicted.includes(index)),
        key: before && describeKeyChange(before, version.document, identities),
      };
    });
  }, [history, identities]);
  const repair = !biome.current && <BiomeChangeButton biome={biome}>Sign it again</BiomeChangeButton>;
  return (
    <PageBody narrow>
      <Section title="Versions" description="Each change that the biome’s name has recorded." action={repair}>
        <RowList label="Versions">
          {rows.toReversed().map(({ version, lines, key }) => (
            <li key={`${version.position.block}.${version.position.index}`}>
              {isValidVersion(version) ? (
                <span className="font-medium">Version {version.document.version}</span>
              ) : (
                <Badge tone={version.state === "refused" ? "bad" : "warn"}>
                  {version.state === "refused" ? "Refused" : "Unavailable"}
                </Badge>
              )}
              {key && (
                <Badge tone={key === OLD_KEY_KEPT ? "warn" : "accent"} icon={KeyRound}>
                  {key}
                </Badge>
              )}
              {isValidVersion(version) && (
                <span className="ml-auto flex items-center gap-3 text-muted text-xs">
                  <RelativeTime seconds={version.document.createdAt} />
                  <CopyableHash value={version.root} what="root" />
                </span>
              )}
              <p className="wrap-anywhere -mt-1 w-full text-[13px] text-muted">
                {lines.join(" ") || "The members stayed the same."}
              </p>
            </li>
          ))}
        </RowList>
      </Section>
    </PageBody>
  );
}
