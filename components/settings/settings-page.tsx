import { PageBody, PageHeader, PageTabs } from "@/components/ui/page-layout";
import { AuditLog } from "./audit-log";
import { DeviceSections, NotificationsSection } from "./device-sections";
import { NetworkSection } from "./network-section";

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
          { id: "audit", label: "Audit log", content: <AuditLog /> },
        ]}
      />
    </>
  );
}
