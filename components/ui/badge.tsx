import clsx from "clsx";
import { CircleAlert, CircleCheck, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export const TONE_CLASSES = {
  neutral: "bg-wash text-muted",
  accent: "bg-accent-soft text-accent-ink",
  good: "bg-good-soft text-good",
  warn: "bg-warn-soft text-warn",
  bad: "bg-bad-soft text-bad",
};

export type Tone = keyof typeof TONE_CLASSES;

type BadgeProps = { tone?: Tone; icon?: LucideIcon; children: ReactNode };

export function Badge({ tone = "neutral", icon: Icon, children }: BadgeProps) {
  return (
    <span
      className={clsx(
        "inline-flex h-5 max-w-full shrink-0 items-center gap-1 rounded-md px-1.5 font-medium text-xs",
        TONE_CLASSES[tone],
      )}
    >
      {Icon && <Icon aria-hidden className="size-3 shrink-0" />}
      <span className="truncate">{children}</span>
    </span>
  );
}

const STATUS_ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

/** A badge with the usual icon for its tone. */
export function StatusBadge({ tone, children }: { tone: keyof typeof STATUS_ICONS; children: ReactNode }) {
  return (
    <Badge tone={tone} icon={STATUS_ICONS[tone]}>
      {children}
    </Badge>
  );
}

export function UnreadCount({ count, what = "unread" }: { count: number; what?: string }) {
  if (count === 0) return null;
  return (
    <span className="grid h-[18px] min-w-[18px] shrink-0 place-items-center rounded-full bg-accent px-1 font-semibold text-[11px] text-on-accent tabular-nums">
      {count > 99 ? "99+" : count}
      <span className="sr-only"> {what}</span>
    </span>
  );
}
