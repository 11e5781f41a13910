import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleSlash,
  Hand,
  type LucideIcon,
  MessageCircleQuestion,
  SkipForward,
} from "lucide-react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { TaskState } from "@/lib/a2a/task/events";
import type { TurnState } from "@/lib/client/activity/turn";

export type ActivityState = TaskState | TurnState;

export const STATE_STYLES: Record<ActivityState, { label: string; tone: Tone; icon: LucideIcon }> = {
  queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  working: { label: "Working", tone: "accent", icon: CircleDot },
  "input-required": { label: "Needs input", tone: "warn", icon: MessageCircleQuestion },
  "needs-approval": { label: "Needs approval", tone: "warn", icon: Hand },
  completed: { label: "Completed", tone: "good", icon: CircleCheck },
  failed: { label: "Failed", tone: "bad", icon: CircleAlert },
  canceled: { label: "Cancelled", tone: "neutral", icon: CircleSlash },
  skipped: { label: "Skipped", tone: "neutral", icon: SkipForward },
  rejected: { label: "Rejected", tone: "bad", icon: Ban },
};

export function StateBadge({ state }: { state: ActivityState }) {
  const { label, ...style } = STATE_STYLES[state];
  return <Badge {...style}>{label}</Badge>;
}
