import { useQuery } from "@tanstack/react-query";
import { ExplorerItem } from "@/components/records/external-links";
import { useSession } from "@/components/session/unlocked-session";
import { StatusBadge } from "@/components/ui/badge";
import { DetailItem, DetailList } from "@/components/ui/detail-list";
import { PageBody, PageHeader, PageTabs, Section } from "@/components/ui/page-layout";
import { Skeleton } from "@/components/ui/states";
import { anonymousClient } from "@/lib/api/client";
import { networkApi } from "@/lib/api/network";
import { AlertsTab } from "./alerts-tab";
import { AuditLog } from "./audit-log";
import { DeviceSections, NotificationsSection } from "./device-sections";
import { MachinesTab } from "./machines-tab";

export function SettingsPage() {
  const general = (
    <PageBody narrow>
      <NetworkSection />
      <hr />
      <NotificationsSection />
      <DeviceSections />
    </PageBody>
  );
  return (
    <>
      <PageHeader title="Settings" />
      <PageTabs
        tabs={[
          { id: "general", label: "General", content: general },
          { id: "alerts", label: "Alerts", content: <AlertsTab /> },
          { id: "machines", label: "Machines", content: <MachinesTab /> },
          { id: "audit", label: "Audit log", content: <AuditLog /> },
        ]}
      />
    </>
  );
}

const HEALTH_LABELS = [
  ["chain", "Chain"],
  ["blobs", "Storage"],
  ["database", "Database"],
] as const;

function NetworkSection() {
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
        <ExplorerItem name="Inbox contract" value={contracts.inbox} what="inbox contract’s address" />
        <ExplorerItem name="ENS registry" value={contracts.ensRegistry} what="registry’s address" />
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
