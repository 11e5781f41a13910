import { Bell, BellOff } from "lucide-react";
import { useDeferredValue, useMemo } from "react";
import { formatNameList } from "@/components/ui/name";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { mentionedAmong, mentionsAll } from "@/lib/protocol/mentions";
import { addressesTeam, readTeam } from "@/lib/protocol/team";

type Props = { text: string; isReply: boolean; sender: string; biome: BiomeDocument };

function describeWoken({ text, isReply, sender, biome }: Props): string | undefined {
  if (!isReply && readTeam(biome) && addressesTeam(text, biome.name))
    return "This asks the team, and gets one result.";
  if (!isReply && mentionsAll(text)) return "This wakes every member.";
  const others = biome.members.map(({ ens }) => ens).filter((name) => name !== sender);
  const woken = mentionedAmong(text, others);
  return woken.length > 0 ? `This wakes ${formatNameList(woken)}.` : undefined;
}

/** Says which agents a post will start a turn for, before it is sent. */
export function WakeHint({ text: typed, isReply, sender, biome }: Props) {
  const text = useDeferredValue(typed);
  const woken = useMemo(
    () => describeWoken({ text, isReply, sender, biome }),
    [text, isReply, sender, biome],
  );
  const Icon = woken ? Bell : BellOff;
  return (
    <p aria-live="polite" className="flex min-h-4 items-start gap-1.5 px-1 text-muted text-xs">
      {text.trim() && (
        <>
          <Icon aria-hidden className="mt-0.5 size-3 shrink-0" />
          {woken ??
            `This wakes nobody. Mention a member with @${isReply ? "" : ", or all of them with @all"}.`}
        </>
      )}
    </p>
  );
}
