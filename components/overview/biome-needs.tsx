import { CircleAlert, GitMerge, KeyRound } from "lucide-react";
import { describeOverwritten, RepairButton } from "@/components/biomes/repairs";
import type { Biome } from "@/components/biomes/use-biomes";
import { paths } from "@/components/shell/paths";
import { listNames } from "@/components/ui/name";
import { link, type Need, need } from "./need";

export function biomeNeeds(biome: Biome, own: string[]): (Need | false | undefined)[] {
  const { name, current, problem, overwritten } = biome;
  if (!current) {
    const action =
      biome.owner && own.includes(biome.owner) ? (
        <RepairButton biome={biome} change={{}}>
          Sign it again
        </RepairButton>
      ) : (
        link(paths.biome(name), "Open")
      );
    return [
      biome.history.versions.at(-1)?.state !== "unset" && need("bad", CircleAlert, `${problem}`, action),
    ];
  }
  const { ownerEns } = current.document;
  const owned = own.includes(ownerEns);
  const stale = biome.stale.filter((member) => owned || own.includes(member));
  const staleText = `${name} has a stale key for ${listNames(stale)}.${owned ? "" : ` Its owner, ${ownerEns}, can mend it.`}`;
  return [
    stale.length > 0 &&
      need(
        "warn",
        KeyRound,
        staleText,
        <RepairButton biome={biome} change={{}}>
          Mend
        </RepairButton>,
      ),
    owned &&
      overwritten &&
      need(
        "warn",
        GitMerge,
        `${name}: ${describeOverwritten(overwritten)}`,
        <RepairButton biome={biome} change={{}}>
          Apply it again
        </RepairButton>,
      ),
  ];
}
