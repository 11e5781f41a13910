import { useQuery } from "@tanstack/react-query";
import { ExplorerHash } from "@/components/records/external-links";
import { useSession } from "@/components/session/unlocked-session";
import { StatusBadge } from "@/components/ui/badge";
import { DetailItem, DetailList } from "@/components/ui/detail-list";
import { Section } from "@/components/ui/page-layout";
import { Skeleton } from "@/components/ui/states";
import { anonymousClient } from "@/lib/api/client";
import { networkApi } from "@/lib/api/network";

const HEALTH_LABELS = [
  ["chain", "Chain"],
  ["blobs", "Storage"],
  ["database", "Database"],
] as const;

export function NetworkSection() {
  const { name, chainId, contracts, joined } = useSession().descriptor;
  const { data, isError } = useQuery({
    queryKey: ["health"],
    queryFn: () => anonymousClient(window.location.origin)(networkApi.health, {}),
    refetchInterval: 10_000,
  });
  return (
    <Section title="Network">
      <DetailList>
        <DetailItem name="Name">{name}</DetailItem>
        {joined && <DetailItem name="Joined from">{joined}</DetailItem>}
        <DetailItem name="Chain id">{chainId}</DetailItem>
        <DetailItem name="Inbox contract">
          <ExplorerHash value={contracts.inbox} what="inbox contract’s address" />
        </DetailItem>
        <DetailItem name="ENS registry">
          <ExplorerHash value={contracts.ensRegistry} what="registry’s address" />
        </DetailItem>
        {HEALTH_LABELS.map(([part, label]) => (
          <DetailItem key={part} name={label}>
            {data || isError ? (
              <HealthBadge ok={!isError && data?.[part] === "ok"} />
            ) : (
              <Skeleton className="h-5 w-20" />
            )}
          </DetailItem>
        ))}
      </DetailList>
    </Section>
  );
}

function HealthBadge({ ok }: { ok: boolean }) {
  return <StatusBadge tone={ok ? "good" : "bad"}>{ok ? "Answering" : "Not answering"}</StatusBadge>;
}
