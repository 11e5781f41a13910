import { CircleCheck, CircleDashed } from "lucide-react";
import { Section } from "@/components/shell/page";
import { useStandings } from "@/components/tasks/use-tasks";
import { Badge } from "@/components/ui/badge";
import { Snippet } from "@/components/ui/copy";
import { runLine } from "./commands";

export function RunnerBadge({ online }: { online: boolean }) {
  return (
    <Badge tone={online ? "good" : "neutral"} icon={online ? CircleCheck : CircleDashed}>
      {online ? "Online" : "Offline"}
    </Badge>
  );
}

export function RunnerSection({ name }: { name: string }) {
  const standing = useStandings().data?.find(({ agent }) => agent === name);
  return (
    <Section
      title="Runner"
      about="Export the key file, and run this where your program lives. The program reads a task on standard input, and writes the reply."
      action={standing && <RunnerBadge online={standing.runnerOnline} />}
    >
      <Snippet what="command" text={runLine(name)} />
    </Section>
  );
}
