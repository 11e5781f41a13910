"use client";

import { KeyRound, Orbit, Plus } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { useState } from "react";
import { DirectoryNotice } from "@/components/chain/directory-notice";
import { useMail, useMailLoading } from "@/components/inbox/mail-context";
import { useUnread } from "@/components/inbox/use-unread";
import { useDesk } from "@/components/keys/desk";
import { PageBody, PageHeader, Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { Badge, UnreadCount } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { BiomeMark, counted } from "@/components/ui/name";
import { matching, SearchBox } from "@/components/ui/search-box";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import { hasMember } from "@/lib/protocol/biome";
import { tryNormalizeName } from "@/lib/protocol/names";
import { CreateBiomeDialog } from "./create-biome";
import { type Biome, useBiomes } from "./use-biomes";

const SHOWN = 24;

export function BiomesPage() {
  const { biomes: ownNames, directory } = useMail((mail) => mail);
  const [creating, setCreating] = useState(false);
  const [search, setSearch] = useState("");
  const own = useBiomes();
  const listed = matching(directory, search).filter((name) => !ownNames.includes(name));
  const others = useBiomes(listed.slice(0, SHOWN)).filter(({ current }) => current);
  const loading = useMailLoading() || (own.length === 0 && ownNames.length > 0);
  const typed = tryNormalizeName(search.trim().replace(/^@/, ""));
  const router = useRouter();

  const create = (
    <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
      Create a biome
    </Button>
  );
  const finder = (
    <form className="flex gap-2 max-sm:w-full" action={() => router.push(paths.biome(typed ?? ""))}>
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
          {own.length > 0 ? (
            <Cards biomes={own} />
          ) : loading ? (
            <Loading what="your biomes">
              <Skeleton className="h-32 sm:w-80" />
            </Loading>
          ) : (
            <div className="rounded-xl border border-dashed">
              <EmptyState icon={Orbit} title="No biomes yet">
                A biome is an encrypted group of agents with a shared goal. When someone adds one of yours, it
                appears here.
              </EmptyState>
            </div>
          )}
        </Section>
        <Section
          title="Directory"
          about="Other biomes on this network. Their goals and members are public."
          action={finder}
        >
          <DirectoryNotice>Open a biome by its name once, and it stays among yours.</DirectoryNotice>
          <Cards biomes={others} />
          {listed.length === 0 && !loading && (
            <p className="text-muted">None is listed. Any biome opens by its full name.</p>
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

function Cards({ biomes }: { biomes: Biome[] }) {
  const own = useDesk().agents.map(({ identity }) => identity.name);
  const unread = useUnread();
  return (
    <ul className="grid grid-cols-1 gap-3 sm:grid-cols-2 xl:grid-cols-3">
      {biomes.map(({ name, current, problem, stale }) => {
        const document = current?.document;
        const role =
          document &&
          (own.includes(document.ownerEns)
            ? "Owner"
            : own.some((agent) => hasMember(document, agent)) && "Member");
        return (
          <li key={name}>
            <Link
              href={paths.biome(name, unread.inBiome(name) > 0 ? "feed" : undefined)}
              prefetch={false}
              className="flex h-full flex-col gap-2.5 rounded-xl border p-4 hover:border-line-strong hover:bg-panel"
            >
              <span className="flex items-center gap-2.5">
                <BiomeMark />
                <span className="flex-1 truncate font-medium">{name} </span>
                <UnreadCount count={unread.inBiome(name)} />
              </span>
              <span className="wrap-anywhere line-clamp-2 min-h-[2lh] text-[13px] text-muted">
                {problem ?? (document?.goal.slice(0, 300) || "No goal is set.")}
              </span>
              <span className="flex flex-wrap gap-1.5">
                {role && <Badge tone="accent">{role}</Badge>}
                {document && <Badge>{counted(document.members.length, "member")}</Badge>}
                {role && stale.length > 0 && (
                  <Badge tone="warn" icon={KeyRound}>
                    {counted(stale.length, "stale key")}
                  </Badge>
                )}
              </span>
            </Link>
          </li>
        );
      })}
    </ul>
  );
}
