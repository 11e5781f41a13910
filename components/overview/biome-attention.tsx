import { CircleAlert, GitMerge, KeyRound } from "lucide-react";
import { BiomeChangeButton, describeOverwrittenChange } from "@/components/records/biomes/repairs";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { formatNameList } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { type AttentionItem, actionLink, attentionItem } from "./attention-item";

export function biomeAttentionItems(
  biome: BiomeView,
  ownAgents: string[],
): (AttentionItem | false | undefined)[] {
  const { name, current, problem, overwrittenChange } = biome;
  if (!current) {
    const action =
      biome.owner && ownAgents.includes(biome.owner) ? (
        <BiomeChangeButton biome={biome} change={{}}>
          Sign it again
        </BiomeChangeButton>
      ) : (
        actionLink(paths.biome(name), "Open")
      );
    return [
      biome.history.versions.at(-1)?.state !== "unset" &&
        attentionItem("bad", CircleAlert, `${problem}`, action),
    ];
  }
  const { ownerEns } = current.document;
  const owned = ownAgents.includes(ownerEns);
  const stale = biome.staleMembers.filter((member) => owned || ownAgents.includes(member));
  const staleText = `${name} has a stale key for ${formatNameList(stale)}.${owned ? "" : ` Its owner, ${ownerEns}, can repair it.`}`;
  return [
    stale.length > 0 &&
      attentionItem(
        "warn",
        KeyRound,
        staleText,
        <BiomeChangeButton biome={biome} change={{}}>
          Repair
        </BiomeChangeButton>,
      ),
    owned &&
      overwrittenChange &&
      attentionItem(
        "warn",
        GitMerge,
        `${name}: ${describeOverwrittenChange(overwrittenChange)}`,
        <BiomeChangeButton biome={biome} change={{}}>
          Apply it again
        </BiomeChangeButton>,
      ),
  ];
}
