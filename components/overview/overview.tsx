"use client";

import { CircleCheck } from "lucide-react";
import Link from "next/link";
import { useJoinedBiomes } from "@/components/biomes/use-membership";
import { PageBody, PageHeader, Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { TONES } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { onDemand } from "@/components/ui/on-demand";
import { Loading, Skeleton } from "@/components/ui/states";
import { Rows } from "@/components/ui/table";
import { useNeeds } from "./use-needs";

const FleetMap = onDemand(async () => (await import("./fleet-map")).FleetMap);

export function Overview() {
  const biomes = useJoinedBiomes();
  const { needs, loading } = useNeeds(biomes);
  const links = (
    <div className="flex gap-2">
      <Link href={paths.agents} className={buttonClass()}>
        Manage agents
      </Link>
      <Link href={paths.biomes} className={buttonClass()}>
        Find biomes
      </Link>
    </div>
  );
  return (
    <>
      <PageHeader title="Overview" />
      <PageBody narrow>
        <Section title="Needs you">
          {loading && needs.length === 0 ? (
            <Loading what="what needs you">
              <Skeleton className="h-13" />
            </Loading>
          ) : (
            <Rows label="Needs you">
              {needs.map(({ text, icon: Icon, tone, action }) => (
                <li key={text}>
                  <Icon aria-hidden className={`size-7 shrink-0 rounded-lg p-1.5 ${TONES[tone]}`} />
                  <span className="wrap-anywhere min-w-0 flex-1">{text}</span>
                  {action}
                </li>
              ))}
              {needs.length === 0 && (
                <li>
                  <CircleCheck aria-hidden className={`size-7 shrink-0 rounded-lg p-1.5 ${TONES.good}`} />
                  <span className="flex-1">All clear. There is nothing to read, answer or repair.</span>
                </li>
              )}
            </Rows>
          )}
        </Section>
        <Section title="Your agents and their biomes" action={links}>
          <FleetMap biomes={biomes} />
        </Section>
      </PageBody>
    </>
  );
}
