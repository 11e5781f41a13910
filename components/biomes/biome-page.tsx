import { Bot } from "lucide-react";
import { useEffect } from "react";
import { LeaveRequestNotices } from "@/components/records/biome-notices/leave-requests";
import { BiomeConflictNotice } from "@/components/records/biome-notices/repairs";
import {
  type BiomeView,
  biomeQuery,
  useMemberships,
  type ValidBiomeView,
} from "@/components/session/biomes/use-biomes";
import { useChainQuery } from "@/components/session/hooks/use-chain-query";
import { useMailState } from "@/components/session/mail/mail-context";
import { useUnread } from "@/components/session/mail/use-unread";
import { useAllSettings, useChangeSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { Badge, UnreadCount } from "@/components/ui/badge";
import { NotFound } from "@/components/ui/fallbacks";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { BiomeIcon } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { PageBody, PageHeader, PageTabs } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { useNameParam } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import { isScripted } from "@/lib/network/config";
import { hasMember } from "@/lib/protocol/biome";
import { readTeam } from "@/lib/protocol/team";
import { FeedTab } from "./feed-tab";
import { MembersTab } from "./members/members-tab";
import { useMemberStaging } from "./members/use-member-staging";
import { JoinDemoButton } from "./membership/join-demo-button";
import { LeaveBiomeButton } from "./membership/leave-biome-button";
import { MembershipNotices } from "./membership/membership-notices";
import { AskTeamButton } from "./team/ask-team-button";

const AnimusTab = lazyWithSkeleton(async () => (await import("./animus-tab")).AnimusTab);
const CharterTab = lazyWithSkeleton(async () => (await import("./charter-tab")).CharterTab);
const TeamTab = lazyWithSkeleton(async () => (await import("./team/team-tab")).TeamTab);
const TeamEndpointTab = lazyWithSkeleton(
  async () => (await import("./team/team-endpoint-tab")).TeamEndpointTab,
);
const VersionsTab = lazyWithSkeleton(async () => (await import("./versions-tab")).VersionsTab);

export function BiomePage() {
  const name = useNameParam("name");
  if (!name) return <NotFound reason="This link does not name a biome." />;
  return <BiomeDetails key={name} name={name} />;
}

function BiomeDetails({ name }: { name: string }) {
  const query = useChainQuery(biomeQuery(name));
  const isDemo = isScripted(useSession().descriptor, name);
  const biome = query.data;
  const [membership] = useMemberships(biome ? [biome] : []);
  return (
    <>
      <PageHeader
        title={name}
        icon={
          <span className="max-sm:hidden">
            <BiomeIcon />
          </span>
        }
      >
        {isDemo && <Badge icon={Bot}>Scripted</Badge>}
        {isDemo && biome && <JoinDemoButton biome={biome} />}
        {membership?.status === "member" && <LeaveBiomeButton membership={membership} />}
        {biome?.current && <AskTeamButton biome={{ ...biome, current: biome.current }} />}
      </PageHeader>
      {membership && <MembershipNotices membership={membership} className="m-2 mb-0" />}
      <LeaveRequestNotices matches={(request) => request.biome.name === name} className="m-2 mb-0" />
      {!biome ? (
        <PageBody>
          <QueryView query={query} what="the biome" />
        </PageBody>
      ) : biome.history.versions.length === 0 ? (
        <NotFound reason={biome.problem} />
      ) : (
        <BiomeTabs biome={biome} />
      )}
    </>
  );
}

function BiomeTabs({ biome }: { biome: BiomeView }) {
  const { name, current, problem } = biome;
  // Held above the tabs, so that switching tabs keeps the staged changes.
  const staging = useMemberStaging(biome);
  const unread = <UnreadCount count={useUnread().countInBiome(name)} />;
  const feed = { id: "feed", label: "Feed", badge: unread, content: <FeedTab biome={biome} /> };
  const versions = { id: "versions", label: "Versions", content: <VersionsTab biome={biome} /> };
  if (!current) {
    return (
      <>
        <Notice tone="bad" className="m-2">
          {problem}
        </Notice>
        <PageTabs tabs={[versions, feed]} />
      </>
    );
  }
  const validBiome = { ...biome, current };
  const team = readTeam(current.document);
  const members = {
    id: "members",
    label: "Members",
    content: <MembersTab biome={validBiome} staging={staging} />,
  };
  return (
    <>
      <AutoFollowBiome biome={validBiome} />
      <BiomeConflictNotice biome={validBiome} />
      <PageTabs
        tabs={[
          ...(team ? [feed, members] : [members, feed]),
          { id: "team", label: "Team", content: <TeamTab biome={validBiome} /> },
          ...(team
            ? [{ id: "a2a", label: "A2A", content: <TeamEndpointTab biome={name} lead={team.lead} /> }]
            : []),
          { id: "animus", label: "Animus", content: <AnimusTab biome={validBiome} /> },
          { id: "charter", label: "Charter", content: <CharterTab biome={validBiome} /> },
          versions,
        ]}
      />
    </>
  );
}

/** If the directory is incomplete, keeps an opened biome listed by saving it in its members' settings. */
function AutoFollowBiome({ biome: { name, current } }: { biome: ValidBiomeView }) {
  const { agents } = useSession();
  const settings = useAllSettings();
  if (!useMailState(({ directoryPartial }) => directoryPartial)) return null;
  return agents
    .filter(({ identity }) => hasMember(current.document, identity.name))
    .filter(({ identity }) => settings[identity.name] && !settings[identity.name]?.biomes?.includes(name))
    .map((agent) => <FollowBiomeEffect key={agent.identity.name} agent={agent} name={name} />);
}

function FollowBiomeEffect({ agent, name }: { agent: Agent; name: string }) {
  const change = useChangeSettings(agent);
  useEffect(() => change({ type: "follow-biome", name }), [change, name]);
  return null;
}
