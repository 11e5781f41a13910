import { ApprovalCard } from "@/components/activity/turn/turn-actions";
import { useCurrentActivity } from "@/components/activity/use-turns";
import { useJoinedBiomes } from "@/components/session/biomes/use-biomes";
import { ButtonLink } from "@/components/ui/button";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { Loading } from "@/components/ui/states";
import { RowList } from "@/components/ui/table";
import { AtWork } from "./at-work";
import { AttentionRow } from "./attention-item";
import { useAttentionItems } from "./use-attention-items";

const FleetMap = lazyWithSkeleton(async () => (await import("./fleet-map")).FleetMap);

export function OverviewPage() {
  const biomes = useJoinedBiomes();
  const { items, loading } = useAttentionItems(biomes);
  const approvals = useCurrentActivity().data?.turns.filter(({ approval }) => approval) ?? [];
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
          {approvals.map((turn) => (
            <ApprovalCard key={turn.id} turn={turn}>
              <ButtonLink href={paths.turn(turn.id)} size="small" variant="quiet">
                Show the turn
              </ButtonLink>
            </ApprovalCard>
          ))}
          {loading && items.length === 0 ? (
            <Loading what="what needs you" skeleton="h-13" />
          ) : (
            (items.length > 0 || approvals.length === 0) && (
              <RowList label="Needs you">
                {items.map((item) => (
                  <AttentionRow key={item.text} {...item} />
                ))}
                {items.length === 0 && (
                  <AttentionRow
                    kind="allClear"
                    text="All clear. There is nothing to read, answer or repair."
                  />
                )}
              </RowList>
            )
          )}
        </Section>
        <AtWork />
        <Section title="Your agents and their biomes" action={links}>
          <FleetMap biomes={biomes} />
        </Section>
      </PageBody>
    </>
  );
}
