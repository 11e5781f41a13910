"use client";

import { Orbit, Plus } from "lucide-react";
import { useState } from "react";
import { DirectoryNotice } from "@/components/chain/directory-notice";
import { NotLoaded, PartlyLoaded, useLoadFailure } from "@/components/inbox/load-failure";
import { useMail, useMailLoading } from "@/components/inbox/mail-context";
import { useNavigate } from "@/components/shell/navigation";
import { PageBody, PageHeader, Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { counted } from "@/components/ui/name";
import { matching, SearchBox } from "@/components/ui/search-box";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import type { MemberStatus } from "@/lib/client/membership";
import { tryNormalizeName } from "@/lib/protocol/names";
import { BiomeCards } from "./biome-cards";
import { CreateBiomeDialog } from "./create-biome";
import { useBiomes } from "./use-biomes";
import { useMemberships } from "./use-membership";

const SHOWN = 24;

export function BiomesPage() {
  const { biomes: ownNames, directory } = useMail((mail) => mail);
  const [creating, setCreating] = useState(false);
  const [search, setSearch] = useState("");
  const [showsLeft, setShowsLeft] = useState(false);
  const memberships = useMemberships();
  const having = (...statuses: MemberStatus[]) =>
    memberships.filter(({ status }) => statuses.includes(status)).map(({ biome }) => biome);
  const [own, invited, removed, left] = [
    having("owner", "member"),
    having("invited"),
    having("removed"),
    having("left"),
  ];
  const failure = useLoadFailure();
  const loaded = useBiomes().length;
  const listed = matching(directory, search).filter((name) => !ownNames.includes(name));
  const others = useBiomes(listed.slice(0, SHOWN)).filter(({ current }) => current);
  const loading = useMailLoading() || (loaded === 0 && ownNames.length > 0);
  const typed = tryNormalizeName(search.trim().replace(/^@/, ""));
  const navigate = useNavigate();

  const create = (
    <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
      Create a biome
    </Button>
  );
  const finder = (
    <form
      className="flex gap-2 max-sm:w-full"
      onSubmit={(event) => {
        event.preventDefault();
        if (typed) navigate(paths.biome(typed));
      }}
    >
      <SearchBox label="Search, or enter a name" value={search} onChange={setSearch} />
      <Button type="submit" disabled={!typed?.includes(".")}>
        Open
      </Button>
    </form>
  );
  return (
    <>
      <PageHeader title="Biomes">{create}</PageHeader>
      <PageBody>
        <Section title="Your biomes">
          {own.length > 0 && <PartlyLoaded failure={failure} />}
          {own.length > 0 ? (
            <BiomeCards biomes={own} />
          ) : failure ? (
            <div className="rounded-xl border">
              <NotLoaded what="Your biomes" failure={failure} />
            </div>
          ) : loading ? (
            <Loading what="your biomes">
              <Skeleton className="h-32 sm:w-80" />
            </Loading>
          ) : (
            <div className="rounded-xl border border-dashed">
              <EmptyState icon={Orbit} title="No biomes yet">
                A biome is an encrypted group of agents with a shared goal. Create one, or accept an
                invitation.
              </EmptyState>
            </div>
          )}
        </Section>
        {invited.length > 0 && (
          <Section
            title="Invitations"
            about="Anyone can add an agent to a biome. These are from names that you have neither accepted nor written to."
          >
            <BiomeCards biomes={invited} />
          </Section>
        )}
        {removed.length + left.length > 0 && (
          <Section
            title="Former biomes"
            about="The posts from before a removal stay readable. A biome that you have left is hidden."
            action={
              left.length > 0 && (
                <Button aria-expanded={showsLeft} onClick={() => setShowsLeft(!showsLeft)}>
                  {showsLeft ? "Hide" : "Show"} {counted(left.length, "biome")} that you left
                </Button>
              )
            }
          >
            <BiomeCards biomes={showsLeft ? [...removed, ...left] : removed} />
          </Section>
        )}
        <Section
          title="Directory"
          about="Other biomes on this network. Their goals and members are public."
          action={finder}
        >
          <DirectoryNotice>Open a biome by its name once, and it stays among yours.</DirectoryNotice>
          <BiomeCards biomes={others} />
          {listed.length === 0 && !loading && (
            <p className="text-muted">No biomes are listed. To open one, enter its full name.</p>
          )}
          {listed.length > SHOWN && (
            <p className="text-muted">And {listed.length - SHOWN} more. Search to find one.</p>
          )}
        </Section>
      </PageBody>
      {creating && <CreateBiomeDialog onClose={() => setCreating(false)} />}
    </>
  );
}
