import { KeyRound, UsersRound } from "lucide-react";
import { type BiomeView, isJoined, useMemberships } from "@/components/session/biomes/use-biomes";
import { useUnread } from "@/components/session/mail/use-unread";
import { Badge, UnreadCount } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { BiomeIcon, formatCount } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { readTeam } from "@/lib/protocol/team";
import { MembershipNotices } from "./membership/membership-notices";

const STATUS_LABELS = {
  owner: "Owner",
  member: "Member",
  invited: "Invited",
  left: "Left",
  removed: "Removed",
};

export function BiomeCards({ biomes }: { biomes: BiomeView[] }) {
  const memberships = useMemberships(biomes);
  const unread = useUnread();
  return (
    <ul className="grid grid-cols-1 gap-3 sm:grid-cols-2 xl:grid-cols-3">
      {biomes.map((biome) => {
        const { name, current, problem, staleMembers } = biome;
        const document = current?.document;
        const membership = memberships.find((each) => each.biome === biome);
        const joined = membership !== undefined && isJoined(membership);
        const count = unread.countInBiome(name);
        return (
          <li key={name} className="flex flex-col rounded-xl border has-[>a:hover]:border-line-strong">
            <AppLink
              href={paths.biome(name, count > 0 || membership?.status === "removed" ? "feed" : undefined)}
              className="flex flex-1 flex-col gap-2.5 rounded-[inherit] p-4 hover:bg-panel"
            >
              <span className="flex items-center gap-2.5">
                <BiomeIcon />
                <span className="flex-1 truncate font-medium">{name} </span>
                <UnreadCount count={count} />
              </span>
              <span className="wrap-anywhere line-clamp-2 min-h-[2lh] text-[13px] text-muted">
                {problem ?? (document?.goal.slice(0, 300) || "No goal is set.")}
              </span>
              <span className="flex flex-wrap gap-1.5">
                {membership && (
                  <Badge tone={joined ? "accent" : "neutral"}>{STATUS_LABELS[membership.status]}</Badge>
                )}
                {document && readTeam(document) && <Badge icon={UsersRound}>Team</Badge>}
                {document && <Badge>{formatCount(document.members.length, "member")}</Badge>}
                {joined && staleMembers.length > 0 && (
                  <Badge tone="warn" icon={KeyRound}>
                    {formatCount(staleMembers.length, "stale key")}
                  </Badge>
                )}
              </span>
            </AppLink>
            {membership && !joined && <MembershipNotices membership={membership} className="m-2 mt-0" />}
          </li>
        );
      })}
    </ul>
  );
}
