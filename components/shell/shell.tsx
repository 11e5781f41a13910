import { Menu } from "lucide-react";
import { usePathname } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useMail } from "@/components/inbox/mail-context";
import { SignInNotice } from "@/components/keys/sign-in-notice";
import { IconButton } from "@/components/ui/button";
import { Drawer } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { requiredContext } from "@/components/ui/required-context";
import { WrongChainNotice } from "@/components/wallet/wrong-chain";
import { Sidebar } from "./sidebar";

const [DrawerContext, useOpenDrawer] = requiredContext<() => void>("The drawer");

export function Shell({ children }: { children: ReactNode }) {
  const pathname = usePathname();
  // Remembering where it was opened makes any navigation close it.
  const [drawerAt, setDrawerAt] = useState<string>();
  const sync = useMail((mail) => mail.sync);
  return (
    <div className="flex h-dvh">
      <div className="hidden w-60 shrink-0 border-r bg-panel lg:flex">
        <Sidebar />
      </div>
      {drawerAt === pathname && (
        <Drawer title="Menu" onClose={() => setDrawerAt(undefined)}>
          <Sidebar onNavigate={() => setDrawerAt(undefined)} />
        </Drawer>
      )}
      <main className="flex min-w-0 flex-1 flex-col">
        <WrongChainNotice className="m-2 mb-0" />
        <SignInNotice className="m-2 mb-0" />
        {sync.status === "offline" && (
          <Notice tone="warn" className="m-2 mb-0">
            {sync.error} New messages will appear when it is back.
          </Notice>
        )}
        <DrawerContext value={() => setDrawerAt(pathname)}>{children}</DrawerContext>
      </main>
    </div>
  );
}

/** Opens the sidebar where the screen is too narrow to show it. */
export function DrawerButton() {
  return (
    <IconButton icon={Menu} label="Open the menu" className="-ml-1.5 lg:hidden" onClick={useOpenDrawer()} />
  );
}
