import clsx from "clsx";
import {
  Activity,
  Bot,
  Inbox,
  LayoutDashboard,
  ListChecks,
  type LucideIcon,
  Orbit,
  Search,
  Settings,
  Waypoints,
} from "lucide-react";
import { usePathname } from "next/navigation";
import type { ComponentProps } from "react";
import { countPeerQuestions, countUnattendedTasks } from "@/components/activity/use-tasks";
import { useCurrentActivity } from "@/components/activity/use-turns";
import { useActingAs } from "@/components/session/acting-as";
import { useJoinedBiomes } from "@/components/session/biomes/use-biomes";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { useMailState } from "@/components/session/mail/mail-context";
import { useUnread } from "@/components/session/mail/use-unread";
import { useSession } from "@/components/session/unlocked-session";
import { WalletButton } from "@/components/session/wallet/wallet-button";
import { UnreadCount } from "@/components/ui/badge";
import { Logo } from "@/components/ui/logo";
import { Link } from "@/components/ui/routing/link";
import { paths } from "@/components/ui/routing/paths";
import { ActingAsSwitcher } from "./acting-as-switcher";

export function Sidebar({ onNavigate, onOpenPalette }: { onNavigate?(): void; onOpenPalette(): void }) {
  const { wallet } = useSession();
  const unread = useUnread();
  const unreadPosts = useJoinedBiomes().reduce((sum, { name }) => sum + unread.countInBiome(name), 0);
  const actingAs = useActingAs()?.identity.name;
  const waiting = (useAgentSummaries().data ?? [])
    .filter(({ agent }) => !actingAs || agent === actingAs)
    .reduce((sum, counts) => sum + countUnattendedTasks(counts) + countPeerQuestions(counts), 0);
  const approvals = useCurrentActivity().data?.turns.filter(({ approval }) => approval).length ?? 0;
  return (
    <aside aria-label="Sidebar" className="flex min-w-0 flex-1 flex-col gap-3 px-2.5 pb-2.5">
      <div className="-mb-2 flex h-14 items-center px-2">
        <Logo />
      </div>
      <ActingAsSwitcher />
      <button
        type="button"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => {
          onNavigate?.();
          onOpenPalette();
        }}
        className="-mb-2.5 flex h-8 items-center gap-2.5 rounded-lg px-2.5 text-muted hover:bg-wash"
      >
        <Search aria-hidden className="size-4" />
        <span className="flex-1 text-left">Jump to</span>
        <kbd aria-hidden className="pointer-coarse:hidden rounded border px-1 font-sans text-[11px]">
          {navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl "}K
        </kbd>
      </button>
      <nav aria-label="Main" className="flex-1 space-y-0.5">
        <NavLink href={paths.overview} icon={LayoutDashboard} label="Overview" onClick={onNavigate} />
        <NavLink href={paths.inbox} icon={Inbox} label="Inbox" onClick={onNavigate}>
          <UnreadCount count={unread.directCount} />
        </NavLink>
        <NavLink href={paths.agents} icon={Bot} label="Agents" onClick={onNavigate} />
        <NavLink href={paths.biomes} icon={Orbit} label="Biomes" onClick={onNavigate}>
          <UnreadCount count={unreadPosts} />
        </NavLink>
        <NavLink href={paths.activity} icon={Activity} label="Activity" onClick={onNavigate}>
          <UnreadCount count={approvals} what="to approve" />
        </NavLink>
        <NavLink href={paths.tasks} icon={ListChecks} label="Tasks" onClick={onNavigate}>
          <UnreadCount count={waiting} what="waiting" />
        </NavLink>
        <NavLink href={paths.peers} icon={Waypoints} label="Peers" onClick={onNavigate} />
        <NavLink href={paths.settings} icon={Settings} label="Settings" onClick={onNavigate} />
      </nav>
      <div>
        <NetworkBadge />
        <WalletButton address={wallet.address} />
      </div>
    </aside>
  );
}

type LinkProps = ComponentProps<typeof Link> & { icon: LucideIcon; label: string };

function NavLink({ href, icon: Icon, label, onClick, children }: LinkProps) {
  const active = `/${usePathname().split("/")[1]}` === href;
  return (
    <Link
      href={href}
      onClick={onClick}
      aria-current={active ? "page" : undefined}
      className={clsx(
        "flex h-8 items-center gap-2.5 rounded-lg px-2.5 hover:bg-wash",
        active ? "bg-wash font-medium" : "text-muted",
      )}
    >
      <Icon aria-hidden className="size-4" />
      <span className="flex-1">{label}</span>
      {children}
    </Link>
  );
}

const SYNC_STATES = {
  loading: ["Syncing", "bg-warn"],
  live: ["Live", "bg-good"],
  offline: ["Offline", "bg-bad"],
} as const;

function NetworkBadge() {
  const { name } = useSession().descriptor;
  const [label, colour] = SYNC_STATES[useMailState(({ sync }) => sync.status)];
  return (
    <p className="flex h-8 items-center gap-2.5 px-2.5 text-[13px] text-muted">
      <span aria-hidden className={clsx("mx-1 size-2 rounded-full", colour)} />
      <span className="flex-1 truncate">{name}</span>
      <span className="text-xs">{label}</span>
    </p>
  );
}
