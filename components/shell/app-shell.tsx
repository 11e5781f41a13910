import { usePathname } from "next/navigation";
import { type ReactNode, Suspense, useState } from "react";
import { RecordJobTray } from "@/components/records/job-tray";
import { AgentListNotice } from "@/components/session/keys/new-keys";
import { useMailState } from "@/components/session/mail/mail-context";
import { MissingLogsNotice } from "@/components/session/mail/provider-notices";
import { useDesktopNotifications } from "@/components/session/mail/use-notifications";
import { SettingsNotices, SignInNotice } from "@/components/session/settings/settings-status";
import { WrongChainNotice } from "@/components/session/wallet/wrong-chain";
import { Drawer } from "@/components/ui/dialog";
import { DrawerContext } from "@/components/ui/drawer-button";
import { LOADING_PLACEHOLDER } from "@/components/ui/lazy";
import { Notice } from "@/components/ui/notice";
import { useCommandPalette } from "./palette/use-command-palette";
import { Sidebar } from "./sidebar";

export function AppShell({ children }: { children: ReactNode }) {
  const pathname = usePathname();
  // The drawer is open only at the path where it was opened, so any navigation closes it.
  const [drawerPathname, setDrawerPathname] = useState<string>();
  const sync = useMailState((mail) => mail.sync);
  const logsMissing = useMailState((mail) => mail.logsMissing);
  const { open, palette } = useCommandPalette();
  useDesktopNotifications();
  return (
    <div className="flex h-dvh">
      {palette}
      <div className="hidden w-60 shrink-0 border-r bg-panel lg:flex">
        <Sidebar onOpenPalette={open} />
      </div>
      {drawerPathname === pathname && (
        <Drawer title="Menu" onClose={() => setDrawerPathname(undefined)}>
          <Sidebar onOpenPalette={open} onNavigate={() => setDrawerPathname(undefined)} />
        </Drawer>
      )}
      <main className="flex min-w-0 flex-1 flex-col">
        <WrongChainNotice className="m-2 mb-0" />
        <SignInNotice className="m-2 mb-0" />
        <SettingsNotices className="m-2 mb-0" />
        <AgentListNotice className="m-2 mb-0" />
        {logsMissing && <MissingLogsNotice className="m-2 mb-0" />}
        {sync.status === "offline" && (
          <Notice tone="warn" className="m-2 mb-0">
            {sync.error} New messages will appear when it is back.
          </Notice>
        )}
        <RecordJobTray className="m-2 mb-0" />
        <DrawerContext value={() => setDrawerPathname(pathname)}>
          <Suspense fallback={LOADING_PLACEHOLDER}>{children}</Suspense>
        </DrawerContext>
      </main>
    </div>
  );
}
