import clsx from "clsx";
import { Orbit } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useSession } from "@/components/session/unlocked-session";
import { AppLink } from "@/components/ui/button";
import { NameWithAvatar } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { hasMember } from "@/lib/protocol/biome";

const ROW_HEIGHT_PX = 48;

/** Agents on the left, biomes on the right, and a line for each membership. */
export function FleetMap({ biomes }: { biomes: BiomeView[] }) {
  const agents = useSession().agentNames;
  const [highlighted, setHighlighted] = useState<string>();
  const links = biomes.flatMap(({ name: biome, current }) =>
    agents.flatMap((agent) =>
      current && hasMember(current.document, agent)
        ? { agent, biome, owns: current.document.ownerEns === agent }
        : [],
    ),
  );
  const joined = [...new Set(links.map(({ biome }) => biome))];
  const height = Math.max(agents.length, joined.length, 2) * ROW_HEIGHT_PX;
  const middleOf = (name: string, column: string[]) =>
    ((column.indexOf(name) + 0.5) * height) / column.length;

  const node = (name: string, href: string, content: ReactNode) => (
    <li key={name}>
      <AppLink
        href={href}
        title={name}
        onPointerEnter={() => setHighlighted(name)}
        onPointerLeave={() => setHighlighted(undefined)}
        onFocus={() => setHighlighted(name)}
        onBlur={() => setHighlighted(undefined)}
        className="flex h-9 items-center gap-2 rounded-lg border bg-raised px-2.5 text-[13px] shadow-xs hover:border-accent"
      >
        {content}
      </AppLink>
    </li>
  );

  return (
    <div className="rounded-xl border bg-panel p-3 sm:p-5">
      <div className="grid grid-cols-[5fr_2fr_5fr] *:min-w-0 sm:grid-cols-3" style={{ height }}>
        <ul aria-label="Agents" className="flex flex-col justify-around">
          {agents.map((name) => node(name, paths.agent(name), <NameWithAvatar name={name} />))}
        </ul>
        <svg
          aria-hidden="true"
          viewBox={`0 0 100 ${height}`}
          preserveAspectRatio="none"
          className="w-full"
          style={{ height }}
        >
          {links.map(({ agent, biome, owns }) => {
            const [from, to] = [middleOf(agent, agents), middleOf(biome, joined)];
            return (
              <path
                key={`${agent} ${biome}`}
                d={`M0 ${from}C50 ${from} 50 ${to} 100 ${to}`}
                vectorEffect="non-scaling-stroke"
                strokeWidth={1.5}
                strokeDasharray={owns ? undefined : "4 4"}
                className={clsx(
                  "fill-none",
                  highlighted === agent || highlighted === biome ? "stroke-accent" : "stroke-muted/50",
                )}
              />
            );
          })}
        </svg>
        <ul aria-label="Biomes" className="flex flex-col justify-around">
          {joined.map((name) =>
            node(
              name,
              paths.biome(name),
              <>
                <Orbit aria-hidden className="size-4 shrink-0 text-accent-ink" />
                <span className="truncate">{name}</span>
              </>,
            ),
          )}
          {joined.length === 0 && (
            <li className="rounded-lg border border-line-strong border-dashed p-2 text-center text-[13px] text-muted">
              No biomes yet
            </li>
          )}
        </ul>
      </div>
      {links.length > 0 && (
        <p className="mt-3 text-center text-muted text-xs">
          A solid line is an owner, and a dashed one a member.
        </p>
      )}
    </div>
  );
}
