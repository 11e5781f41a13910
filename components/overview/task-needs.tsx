import { ListChecks } from "lucide-react";
import { paths } from "@/components/shell/paths";
import { askedOf, waitingFor } from "@/components/tasks/use-tasks";
import { counted } from "@/components/ui/name";
import type { AgentStanding } from "@/lib/a2a/model/monitor";
import { link, type Need, need } from "./need";

export function taskNeeds(standing: AgentStanding): (Need | false)[] {
  const { agent } = standing;
  const [waiting, asked] = [waitingFor(standing), askedOf(standing)];
  const text = `${counted(waiting, "task")} waiting for an answer from ${agent}, which has no runner online.`;
  return [
    waiting > 0 && need("accent", ListChecks, text, link(paths.tasksOf(agent, "queued"), "Answer")),
    asked > 0 &&
      need(
        "accent",
        ListChecks,
        `${counted(asked, "question")} from the peers of ${agent}.`,
        link(paths.tasksOf(agent, "input-required"), "Answer"),
      ),
  ];
}
