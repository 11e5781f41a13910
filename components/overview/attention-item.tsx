import {
  CircleAlert,
  CircleCheck,
  CloudOff,
  Fuel,
  Gauge,
  GitMerge,
  KeyRound,
  ListChecks,
  LogOut,
  type LucideIcon,
  Mail,
  Orbit,
  RefreshCw,
  TriangleAlert,
  Unplug,
} from "lucide-react";
import type { ReactNode } from "react";
import { TONE_CLASSES, type Tone } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";

const STYLES = {
  broken: ["bad", CircleAlert],
  exposed: ["bad", TriangleAlert],
  retiredKeys: ["bad", RefreshCw],
  notLoaded: ["bad", CloudOff],
  failed: ["bad", CircleAlert],
  offline: ["warn", Unplug],
  budget: ["warn", Gauge],
  warning: ["warn", TriangleAlert],
  unchecked: ["warn", CircleAlert],
  lowGas: ["warn", Fuel],
  rotation: ["warn", RefreshCw],
  staleKey: ["warn", KeyRound],
  conflict: ["warn", GitMerge],
  leaveRequest: ["accent", LogOut],
  tasks: ["accent", ListChecks],
  messages: ["accent", Mail],
  posts: ["accent", Orbit],
  allClear: ["good", CircleCheck],
} satisfies Record<string, [Tone, LucideIcon]>;

/** One row of the Overview's "Needs you" list. */
export type AttentionItem = { kind: keyof typeof STYLES; text: string; action?: ReactNode };

export const actionLink = (href: string, label: string) => (
  <ButtonLink href={href} size="small">
    {label}
  </ButtonLink>
);

export function AttentionRow({ kind, text, action }: AttentionItem) {
  const [tone, Icon] = STYLES[kind];
  return (
    <li>
      <Icon aria-hidden className={`size-7 shrink-0 rounded-lg p-1.5 ${TONE_CLASSES[tone]}`} />
      <span className="wrap-anywhere min-w-0 flex-1 basis-40">{text}</span>
      {action && <span className="ml-auto flex gap-1">{action}</span>}
    </li>
  );
}
