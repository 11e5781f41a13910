import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleSlash,
  type LucideIcon,
  MessageCircleQuestion,
} from "lucide-react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { TaskState } from "@/lib/a2a/task/events";

export const TASK_STATE_STYLES: Record<TaskState, { label: string; tone: Tone; icon: LucideIcon }> = {
  queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  working: { label: "Working", tone: "accent", icon: CircleDot },
  "input-required": { label: "Needs input", tone: "warn", icon: MessageCircleQuestion },
  completed: { label: "Completed", tone: "good", icon: CircleCheck },
  failed: { label: "Failed", tone: "bad", icon: CircleAlert },
  canceled: { label: "Cancelled", tone: "neutral", icon: CircleSlash },
  rejected: { label: "Rejected", tone: "bad", icon: Ban },
};

export function TaskStateBadge({ state }: { state: TaskState }) {
  const { label, ...style } = TASK_STATE_STYLES[state];
  return <Badge {...style}>{label}</Badge>;
}
