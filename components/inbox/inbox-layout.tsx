import clsx from "clsx";
import { Ban, type LucideIcon, ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useMailState } from "@/components/session/mail/mail-context";
import { DrawerButton } from "@/components/ui/drawer-button";
import { useCurrentUrl } from "@/components/ui/routing/current-url";
import { Link } from "@/components/ui/routing/link";
import { paths } from "@/components/ui/routing/paths";
import { SearchBox, usePrivateSearch } from "@/components/ui/search-box";
import { ConversationList } from "./list/conversation-list";
import { NewConversationButton } from "./list/new-conversation";
import { MessageSearchResults } from "./list/search-results";
import { useQuarantinedItems } from "./panes/quarantine-pane";
import { useBlockedContacts } from "./panes/requests-pane";

/** The conversation list beside the open pane. A phone shows one of them at a time. */
export function InboxLayout({ children }: { children: ReactNode }) {
  const atList = useCurrentUrl().pathname === paths.inbox;
  const { box, search } = usePrivateSearch();
  const blocked = useBlockedContacts().length;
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
        <div className="shrink-0 px-3 pt-3">
          <SearchBox label="Search messages" className="w-full" {...box} />
        </div>
        {search ? <MessageSearchResults search={search} /> : <ConversationList />}
        <SyncProgressBar />
        {blocked > 0 && (
          <FooterLink href={paths.requests} icon={Ban} label="Blocked">
            {blocked}
          </FooterLink>
        )}
        <QuarantineLink />
      </div>
      <div className={clsx("min-w-0 flex-1 flex-col md:flex", atList ? "hidden" : "flex")}>{children}</div>
    </div>
  );
}

function QuarantineLink() {
  const items = useQuarantinedItems();
  const refused = items.filter(({ state }) => state === "refused").length;
  if (items.length === 0) return null;
  return (
    <FooterLink href={paths.quarantine} icon={ShieldAlert} label="Quarantine">
      {refused} refused, {items.length - refused} pending
    </FooterLink>
  );
}

type FooterLinkProps = { href: string; icon: LucideIcon; label: string; children: ReactNode };

function FooterLink({ href, icon: Icon, label, children }: FooterLinkProps) {
  return (
    <Link
      href={href}
      className="flex h-11 shrink-0 items-center gap-2.5 border-t px-4 text-[13px] text-muted -outline-offset-2 hover:bg-wash"
    >
      <Icon aria-hidden className="size-4" />
      <span className="flex-1">{label} </span>
      {children}
    </Link>
  );
}

/** Fewer checks than this finish before anyone could read the bar, so it stays hidden. */
const MIN_PENDING_CHECKS = 20;

function SyncProgressBar() {
  const progress = useMailState((mail) => mail.progress);
  if (!progress) return null;
  const { blocks, searched, found, checked } = progress;
  const searching = blocks - searched > 1000;
  if (!searching && found - checked < MIN_PENDING_CHECKS) return null;
  const percent = Math.floor(100 * (searched / blocks) * (found > 0 ? checked / found : 1));
  const text = `${checked.toLocaleString("en")} of ${found.toLocaleString("en")}${searching ? " so far" : ""}`;
  return (
    <div className="shrink-0 space-y-1.5 border-t px-4 py-2.5 text-muted text-xs">
      <p className="flex justify-between gap-2">
        Reading older messages <span className="tabular-nums">{text}</span>
      </p>
      <div
        role="progressbar"
        aria-label="Reading older messages"
        aria-valuenow={percent}
        aria-valuetext={text}
        className="h-1 overflow-hidden rounded-full bg-wash"
      >
        <div className="h-full bg-accent transition-[width]" style={{ width: `${percent}%` }} />
      </div>
    </div>
  );
}
