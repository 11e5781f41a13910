import { Orbit, Plus } from "lucide-react";
import { useState } from "react";
import { useBiomes, useMemberships } from "@/components/session/biomes/use-biomes";
import {
  IncompleteListNotice,
  LoadFailedState,
  useMailLoadFailure,
} from "@/components/session/mail/load-failure";
import { useMailLoading, useMailState } from "@/components/session/mail/mail-context";
import { PartialDirectoryNotice } from "@/components/session/mail/provider-notices";
import { Button } from "@/components/ui/button";
import { DialogButton } from "@/components/ui/dialog";
import { formatCount } from "@/components/ui/name";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { filterNames, SearchBox } from "@/components/ui/search-box";
import { EmptyState, Loading } from "@/components/ui/states";
import type { MemberStatus } from "@/lib/client/conversations/biome-membership";
import { tryNormalizeName } from "@/lib/protocol/names";
import { BiomeCards } from "./biome-cards";
import { CreateBiomeDialog } from "./create-biome-dialog";

const MAX_SHOWN = 24;

export function BiomesPage() {
  const { biomes: ownNames, directory } = useMailState((mail) => mail);

  const [search, setSearch] = useState("");
  const [showsLeft, setShowsLeft] = useState(false);
  const memberships = useMemberships();
  const withStatus = (...statuses: MemberStatus[]) =>
    memberships.filter(({ status }) => statuses.includes(status)).map(({ biome }) => biome);
  const [own, invited] = [withStatus("owner", "member"), withStatus("invited")];
  const [removed, left] = [withStatus("removed"), withStatus("left")];
  const failure = useMailLoadFailure();
  const loadedCount = useBiomes().length;
  const listed = filterNames(directory, search).filter((name) => !ownNames.includes(name));
  const others = useBiomes(listed.slice(0, MAX_SHOWN)).filter(({ current }) => current);
  const loading = useMailLoading() || (loadedCount === 0 && ownNames.length > 0);
  const typedName = tryNormalizeName(search.trim().replace(/^@/, ""));
  const navigate = useNavigate();

  const createButton = (
    <DialogButton variant="primary" icon={Plus} dialog={(close) => <CreateBiomeDialog onClose={close} />}>
      Create a biome
    </DialogButton>
  );
  const searchForm = (
    <form
      className="flex gap-2 max-sm:w-full"
      onSubmit={(event) => {
        event.preventDefault();
        if (typedName) navigate(paths.biome(typedName));
      }}
    >
      <SearchBox label="Search, or enter a name" value={search} onChange={setSearch} />
      <Button type="submit" disabled={!typedName?.includes(".")}>
        Open
      </Button>
    </form>
  );
  return (
    <>
      <PageHeader title="Biomes">{createButton}</PageHeader>
      <PageBody>
        <Section title="Your biomes">
          {own.length > 0 && <IncompleteListNotice failure={failure} />}
          {own.length > 0 ? (
            <BiomeCards biomes={own} />
          ) : failure ? (
            <div className="rounded-xl border">
              <LoadFailedState what="Your biomes" failure={failure} />
            </div>
          ) : loading ? (
            <Loading what="your biomes" skeleton="h-32 sm:w-80" />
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
            description="Anyone can add an agent to a biome. These are from names that you have neither accepted nor written to."
          >
            <BiomeCards biomes={invited} />
          </Section>
        )}
        {removed.length + left.length > 0 && (
          <Section
            title="Former biomes"
            description="The posts from before a removal stay readable. A biome that you have left is hidden."
            action={
              left.length > 0 && (
                <Button aria-expanded={showsLeft} onClick={() => setShowsLeft(!showsLeft)}>
                  {showsLeft ? "Hide" : "Show"} {formatCount(left.length, "biome")} that you left
                </Button>
              )
            }
          >
            <BiomeCards biomes={showsLeft ? [...removed, ...left] : removed} />
          </Section>
        )}
        <Section
          title="Directory"
          description="Other biomes on this network. Their goals and members are public."
          action={searchForm}
        >
          <PartialDirectoryNotice>
            Open a biome by its name once, and it stays among yours.
          </PartialDirectoryNotice>
          <BiomeCards biomes={others} />
          {listed.length === 0 && !loading && (
            <p className="text-muted">No biomes are listed. To open one, enter its full name.</p>
          )}
          {listed.length > MAX_SHOWN && (
            <p className="text-muted">And {listed.length - MAX_SHOWN} more. Search to find one.</p>
          )}
        </Section>
      </PageBody>
    </>
  );
}
