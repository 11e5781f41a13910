"use client";

import { PageBody, PageHeader, PageTabs } from "@/components/shell/page";
import { AuditLog } from "./audit-log";
import { DeviceSections } from "./device";
import { NetworkSection } from "./network";
import { NotificationsSection } from "./notifications";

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
