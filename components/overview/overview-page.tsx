import { useJoinedBiomes } from "@/components/session/biomes/use-biomes";
import { ButtonLink } from "@/components/ui/button";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { Loading } from "@/components/ui/states";
import { RowList } from "@/components/ui/table";
import { AttentionRow } from "./attention-item";
import { useAttentionItems } from "./use-attention-items";

const FleetMap = lazyWithSkeleton(async () => (await import("./fleet-map")).FleetMap);

export function OverviewPage() {
  const biomes = useJoinedBiomes();
  const { items, loading } = useAttentionItems(biomes);
  const links = (
    <div className="flex gap-2">
      <ButtonLink href={paths.agents}>Manage agents</ButtonLink>
      <ButtonLink href={paths.biomes}>Find biomes</ButtonLink>
    </div>
  );
  return (
    <>
      <PageHeader title="Overview" />
      <PageBody narrow>
        <Section title="Needs you">
          {loading && items.length === 0 ? (
            <Loading what="what needs you" skeleton="h-13" />
          ) : (
            <RowList label="Needs you">
              {items.map((item) => (
                <AttentionRow key={item.text} {...item} />
              ))}
              {items.length === 0 && (
                <AttentionRow kind="allClear" text="All clear. There is nothing to read, answer or repair." />
              )}
            </RowList>
          )}
        </Section>
        <Section title="Your agents and their biomes" action={links}>
          <FleetMap biomes={biomes} />
        </Section>
      </PageBody>
    </>
  );
}
