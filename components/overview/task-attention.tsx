import { ListChecks } from "lucide-react";
import { countPeerQuestions, countUnattendedTasks } from "@/components/tasks/use-tasks";
import { formatCount } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import type { AgentTaskCounts } from "@/lib/api/monitor";
import { type AttentionItem, actionLink, attentionItem } from "./attention-item";

export function taskAttentionItems(summary: AgentTaskCounts): (AttentionItem | false)[] {
  const { agent } = summary;
  const [waiting, questions] = [countUnattendedTasks(summary), countPeerQuestions(summary)];
  const text = `${formatCount(waiting, "task")} waiting for an answer from ${agent}, which has no runner online.`;
  return [
    waiting > 0 &&
      attentionItem("accent", ListChecks, text, actionLink(paths.agentTasks(agent, "queued"), "Answer")),
    questions > 0 &&
      attentionItem(
        "accent",
        ListChecks,
        `${formatCount(questions, "question")} from the peers of ${agent}.`,
        actionLink(paths.agentTasks(agent, "input-required"), "Answer"),
      ),
  ];
}
