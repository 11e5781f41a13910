"use client";

import { Bot } from "lucide-react";
import { QueryView } from "@/components/chain/loaded";
import { useChainQuery } from "@/components/chain/use-chain";
import { useUnread } from "@/components/inbox/use-unread";
import { useSession } from "@/components/keys/desk";
import { NotFound } from "@/components/shell/fallbacks";
import { PageBody, PageHeader, PageTabs } from "@/components/shell/page";
import { useNameParam } from "@/components/shell/paths";
import { Badge, UnreadCount } from "@/components/ui/badge";
import { BiomeIcon } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { lazyWithSkeleton } from "@/components/ui/on-demand";
import { FeedTab } from "./feed-tab";
import { JoinDemoButton } from "./join-demo";
import { LeaveBiomeButton } from "./leave-biome";
import { LeaveRequestNotices } from "./leave-requests";
import { MembersTab } from "./members-tab";
import { MembershipNotices } from "./membership-notice";
import { AutoFollowBiome } from "./remember-biome";
import { BiomeConflictNotice } from "./repairs";
import { type BiomeView, biomeQuery } from "./use-biomes";
import { useMemberships } from "./use-membership";
import { useMemberStaging } from "./use-staging";

const AnimusTab = lazyWithSkeleton(async () => (await import("./animus-tab")).AnimusTab);
const CharterTab = lazyWithSkeleton(async () => (await import("./charter-tab")).CharterTab);
const VersionsTab = lazyWithSkeleton(async () => (await import("./versions-tab")).VersionsTab);

export function BiomePage() {
  const name = useNameParam("name");
  return name ? (
    <BiomeDetails key={name} name={name} />
  ) : (
    <NotFound reason="This link does not name a biome." />
  );
}

function BiomeDetails({ name }: { name: string }) {
  const query = useChainQuery(biomeQuery(name));
  const isDemo = useSession().descriptor.demoBiome === name;
  const biome = query.data;
  const [membership] = useMemberships(biome ? [biome] : []);
  return (
    <>
      <PageHeader title={name} icon={<BiomeIcon />}>
        {isDemo && <Badge icon={Bot}>Scripted</Badge>}
        {isDemo && biome && <JoinDemoButton biome={biome} />}
        {membership?.status === "member" && <LeaveBiomeButton membership={membership} />}
      </PageHeader>
      {membership && <MembershipNotices membership={membership} className="m-2 mb-0" />}
      <LeaveRequestNotices matches={(request) => request.biome.name === name} className="m-2 mb-0" />
      {!biome ? (
        <PageBody>
          <QueryView query={query} what="the biome">
            {() => null}
          </QueryView>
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
  return (
    <>
      <AutoFollowBiome biome={validBiome} />
      <BiomeConflictNotice biome={validBiome} />
      <PageTabs
        tabs={[
          { id: "members", label: "Members", content: <MembersTab biome={validBiome} staging={staging} /> },
          feed,
          { id: "animus", label: "Animus", content: <AnimusTab biome={validBiome} /> },
          { id: "charter", label: "Charter", content: <CharterTab biome={validBiome} /> },
          versions,
        ]}
      />
    </>
  );
}
