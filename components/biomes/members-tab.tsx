import { useState } from "react";
import { useJob } from "@/components/chain/job";
import { useAgent } from "@/components/keys/desk";
import { PageBody } from "@/components/shell/page";
import { counted } from "@/components/ui/name";
import { onDemand } from "@/components/ui/on-demand";
import { matching, SearchBox } from "@/components/ui/search-box";
import { Segments } from "@/components/ui/segments";
import { useSearchParam } from "@/components/ui/use-search-param";
import { Candidates } from "./candidates";
import { MemberTable } from "./member-table";
import { StagedChanges } from "./staged-changes";
import type { SoundBiome } from "./use-biomes";
import { type Staging, stagingId } from "./use-staging";

const MemberGraph = onDemand(async () => (await import("./member-graph")).MemberGraph);

const VIEWS = ["Graph", "Table"] as const;

export function MembersTab({ biome, staging }: { biome: SoundBiome; staging: Staging }) {
  const { members, ownerEns } = biome.current.document;
  const isOwner = useAgent(ownerEns) !== undefined;
  const { add, remove, wantsNewKey: newKey } = staging;
  const job = useJob(stagingId(biome.name), () => ({
    kind: "change-biome",
    name: biome.name,
    agent: ownerEns,
    change: { add, remove, newKey },
  }));
  const [view, setView] = useSearchParam("view");
  const [search, setSearch] = useState("");
  const found = new Set(
    matching(
      staging.seats.map(({ name }) => name),
      search,
    ),
  );
  const View = view === "table" ? MemberTable : MemberGraph;
  const staged = job.busy || add.length + remove.length + biome.stale.length > 0;

  return (
    <PageBody>
      <div className="flex flex-col gap-4 md:flex-row md:items-start">
        <div className="min-w-0 flex-1 space-y-3">
          <div className="flex flex-wrap items-center gap-2">
            <h2 className="flex-1 whitespace-nowrap font-semibold">{counted(members.length, "member")}</h2>
            <SearchBox
              label="Find a member"
              className="max-sm:order-last sm:w-44"
              value={search}
              onChange={setSearch}
            />
            <Segments
              options={VIEWS}
              value={view === "table" ? "Table" : "Graph"}
              onChange={(next) => setView(next.toLowerCase())}
            />
          </div>
          <View staging={staging} editable={isOwner && !job.busy} found={found} />
          {!isOwner && (
            <p className="text-[13px] text-muted">Only {ownerEns}, its owner, can change the members.</p>
          )}
        </div>
        {isOwner && (
          <div className="flex shrink-0 flex-col gap-4 md:sticky md:top-6 md:w-72">
            {staged && <StagedChanges staging={staging} biome={biome} job={job} />}
            {!job.busy && <Candidates staging={staging} />}
          </div>
        )}
      </div>
    </PageBody>
  );
}
