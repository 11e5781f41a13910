"use client";

import { Bot } from "lucide-react";
import { Loaded } from "@/components/chain/loaded";
import { useChain } from "@/components/chain/use-chain";
import { useUnread } from "@/components/inbox/use-unread";
import { useDesk } from "@/components/keys/desk";
import { NotFound } from "@/components/shell/fallbacks";
import { PageBody, PageHeader, PageTabs } from "@/components/shell/page";
import { useNameParam } from "@/components/shell/paths";
import { Badge, UnreadCount } from "@/components/ui/badge";
import { BiomeMark } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { onDemand } from "@/components/ui/on-demand";
import { FeedTab } from "./feed-tab";
import { JoinDemoButton } from "./join-demo";
import { LeaveButton } from "./leave-biome";
import { LeaveRequestNotices } from "./leave-requests";
import { MembersTab } from "./members-tab";
import { MembershipNotices } from "./membership-notice";
import { RememberBiome } from "./remember-biome";
import { OverwrittenNotice } from "./repairs";
import { type Biome, biomeNamed } from "./use-biomes";
import { useMemberships } from "./use-membership";
import { useStaging } from "./use-staging";

const AnimusTab = onDemand(async () => (await import("./animus-tab")).AnimusTab);
const CharterTab = onDemand(async () => (await import("./charter-tab")).CharterTab);
const VersionsTab = onDemand(async () => (await import("./versions-tab")).VersionsTab);

export function BiomePage() {
  const name = useNameParam("name");
  return name ? <NamedBiome key={name} name={name} /> : <NotFound why="This link does not name a biome." />;
}

function NamedBiome({ name }: { name: string }) {
  const query = useChain(biomeNamed(name));
  const isDemo = useDesk().descriptor.demoBiome === name;
  const biome = query.data;
  const [membership] = useMemberships(biome ? [biome] : []);
  return (
    <>
      <PageHeader title={name} lead={<BiomeMark />}>
        {isDemo && <Badge icon={Bot}>Scripted</Badge>}
        {isDemo && biome && <JoinDemoButton biome={biome} />}
        {membership?.status === "member" && <LeaveButton membership={membership} />}
      </PageHeader>
      {membership && <MembershipNotices membership={membership} className="m-2 mb-0" />}
      <LeaveRequestNotices matches={(request) => request.biome.name === name} className="m-2 mb-0" />
      {!biome ? (
        <PageBody>
          <Loaded query={query} what="the biome">
            {() => null}
          </Loaded>
        </PageBody>
      ) : biome.history.versions.length === 0 ? (
        <NotFound why={biome.problem} />
      ) : (
        <BiomeTabs biome={biome} />
      )}
    </>
  );
}

function BiomeTabs({ biome }: { biome: Biome }) {
  const { name, current, problem } = biome;
  // Held above the tabs, so that switching tabs keeps the staged changes.
  const staging = useStaging(biome);
  const unread = <UnreadCount count={useUnread().inBiome(name)} />;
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
  const sound = { ...biome, current };
  return (
    <>
      <RememberBiome biome={sound} />
      <OverwrittenNotice biome={sound} />
      <PageTabs
        tabs={[
          { id: "members", label: "Members", content: <MembersTab biome={sound} staging={staging} /> },
          feed,
          { id: "animus", label: "Animus", content: <AnimusTab biome={sound} /> },
          { id: "charter", label: "Charter", content: <CharterTab biome={sound} /> },
          versions,
        ]}
      />
    </>
  );
}
