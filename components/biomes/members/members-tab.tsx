import { useState } from "react";
import { useRecordJob } from "@/components/records/record-job";
import type { ValidBiomeView } from "@/components/session/biomes/use-biomes";
import { useAgent } from "@/components/session/unlocked-session";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { formatCount } from "@/components/ui/name";
import { PageBody } from "@/components/ui/page-layout";
import { filterNames, SearchBox } from "@/components/ui/search-box";
import { SegmentedControl } from "@/components/ui/segmented-control";
import { useMemberWork } from "../team/use-member-work";
import { useFeedReader } from "../use-feed-reader";
import { AddMembersPanel } from "./add-members-panel";
import { MemberTable } from "./member-table";
import { StagedMemberChanges } from "./staged-changes";
import { type MemberStaging, memberStagingId } from "./use-member-staging";

const MemberGraph = lazyWithSkeleton(async () => (await import("./member-graph")).MemberGraph);

const VIEWS = ["Graph", "Table"] as const;

export function MembersTab({ biome, staging }: { biome: ValidBiomeView; staging: MemberStaging }) {
  const { members, ownerEns } = biome.current.document;
  const isOwner = useAgent(ownerEns) !== undefined;
  const { add, remove, wantsNewKey: newKey } = staging;
  const job = useRecordJob(memberStagingId(biome.name), () => ({
    kind: "change-biome",
    name: biome.name,
    agent: ownerEns,
    change: { add, remove, newKey },
  }));
  const work = useMemberWork(biome.history, biome.current.document, useFeedReader(biome).reader);
  const [view, setView] = useSearchParam("view");
  const [search, setSearch] = useState("");
  const names = staging.members.map(({ name }) => name);
  const matchingNames = new Set(filterNames(names, search));
  const View = view === "table" ? MemberTable : MemberGraph;
  const hasChanges = job.busy || add.length + remove.length + biome.staleMembers.length > 0;

  return (
    <PageBody>
      <div className="flex flex-col gap-4 md:flex-row md:items-start">
        <div className="min-w-0 flex-1 space-y-3">
          <div className="flex flex-wrap items-center gap-2">
            <h2 className="flex-1 whitespace-nowrap font-semibold">
              {formatCount(members.length, "member")}
            </h2>
            <SearchBox
              label="Find a member"
              className="max-sm:order-last sm:w-44"
              value={search}
              onChange={setSearch}
            />
            <SegmentedControl
              options={VIEWS}
              value={view === "table" ? "Table" : "Graph"}
              onChange={(next) => setView(next.toLowerCase())}
            />
          </div>
          <View staging={staging} editable={isOwner && !job.busy} matchingNames={matchingNames} work={work} />
          {!isOwner && (
            <p className="text-[13px] text-muted">Only {ownerEns}, its owner, can change the members.</p>
          )}
        </div>
        {isOwner && (
          <div className="flex shrink-0 flex-col gap-4 md:sticky md:top-6 md:w-72">
            {hasChanges && <StagedMemberChanges staging={staging} biome={biome} job={job} />}
            {!job.busy && <AddMembersPanel staging={staging} />}
          </div>
        )}
      </div>
    </PageBody>
  );
}
