import { ListTodo, Lock, type LucideIcon, Orbit } from "lucide-react";
import type { TokenCount, TurnSource } from "@/lib/client/activity/turn";

export const SOURCE_STYLES: Record<TurnSource, { label: string; plural: string; icon: LucideIcon }> = {
  message: { label: "Sealed message", plural: "Messages", icon: Lock },
  post: { label: "Biome post", plural: "Posts", icon: Orbit },
  task: { label: "A2A task", plural: "Tasks", icon: ListTodo },
};

export const formatNumber = (count: number): string => count.toLocaleString("en");

export const formatTokens = ({ input, output }: TokenCount): string => formatNumber(input + output);

export const formatTokenSplit = ({ input, output }: TokenCount): string =>
  `${formatNumber(input)} in, ${formatNumber(output)} out`;
