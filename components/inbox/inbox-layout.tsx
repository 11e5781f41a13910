"use client";

import clsx from "clsx";
import { ShieldAlert } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { paths } from "@/components/shell/paths";
import { DrawerButton } from "@/components/shell/shell";
import { ConversationList } from "./conversation-list";
import { NewConversationButton } from "./new-conversation";
import { useQuarantined } from "./quarantine";

/** Two panes, which on a phone are two steps. */
export function InboxLayout({ children }: { children: ReactNode }) {
  const atList = usePathname() === paths.inbox;
  return (
    <div className="flex min-h-0 flex-1">
      <div
        className={clsx("w-full shrink-0 flex-col md:flex md:w-80 md:border-r", atList ? "flex" : "hidden")}
      >
        <header className="flex h-14 shrink-0 items-center gap-2 border-b pr-2.5 pl-4">
          <DrawerButton />
          <h1 className="flex-1 font-semibold text-[15px]">Inbox</h1>
          <NewConversationButton compact />
        </header>
        <ConversationList />
        <QuarantineLink />
      </div>
      <div className={clsx("min-w-0 flex-1 flex-col md:flex", atList ? "hidden" : "flex")}>{children}</div>
    </div>
  );
}

function QuarantineLink() {
  const items = useQuarantined();
  const refused = items.filter(({ state }) => state === "refused").length;
  if (items.length === 0) return null;
  return (
    <Link
      href={paths.quarantine}
      className="flex h-11 shrink-0 items-center gap-2.5 border-t px-4 text-[13px] text-muted -outline-offset-2 hover:bg-wash"
    >
      <ShieldAlert aria-hidden className="size-4" />
      <span className="flex-1">Quarantine </span>
      {refused} refused, {items.length - refused} pending
    </Link>
  );
}
