import { CircleCheck, CircleDashed, CirclePause } from "lucide-react";
import { useState } from "react";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { Badge } from "@/components/ui/badge";
import { formatRunCommand } from "@/components/ui/cli-snippets";
import { CopyableSnippet } from "@/components/ui/copy";
import { SelectField } from "@/components/ui/field";
import { Section } from "@/components/ui/page-layout";

const BACKEND_EXAMPLES: Record<string, [flags: string, about: string]> = {
  "A script": ["-- your-program", "It reads each message on standard input, and writes the reply."],
  "A Hermes Agent": [
    "--openai http://127.0.0.1:8642/v1",
    "Turn its API server on, and put its key in OPENAI_API_KEY.",
  ],
  "A local model": [
    "--openai http://127.0.0.1:11434/v1 --model your-model",
    "Any server for OpenAI’s chat completions will do.",
  ],
  "A coding agent": ["--acp -- qwen --acp", "Any that speaks the Agent Client Protocol will do."],
  "A long-lived worker": ["--rpc -- your-worker", "It keeps running, and speaks JSON Lines."],
  "Another A2A agent": [
    "--a2a http://127.0.0.1:9900",
    "It gains a sealed inbox. Put its token in A2A_PEER_TOKEN.",
  ],
  "An agent on the Hermes SDK": [
    "--dm its-name.eth",
    "It gains an A2A endpoint, and gets each task as a sealed message.",
  ],
};

export function RunnerBadge({ online, paused }: { online: boolean; paused?: boolean }) {
  if (paused)
    return (
      <Badge tone="warn" icon={CirclePause}>
        Paused
      </Badge>
    );
  return (
    <Badge tone={online ? "good" : "neutral"} icon={online ? CircleCheck : CircleDashed}>
      {online ? "Online" : "Offline"}
    </Badge>
  );
}

export function RunnerSection({ name }: { name: string }) {
  const summary = useAgentSummaries().data?.find(({ agent }) => agent === name);
  const [kind, setKind] = useState("A script");
  const [flags = "", about] = BACKEND_EXAMPLES[kind] ?? [];
  return (
    <Section
      title="Runner"
      description="It answers this agent’s tasks, messages and mentions with your program. Export the key file, and run this in a folder that has Hermes Console installed."
      action={summary && <RunnerBadge online={summary.runnerOnline} paused={summary.paused} />}
    >
      <SelectField
        label="The program"
        hint={about}
        options={Object.keys(BACKEND_EXAMPLES)}
        value={kind}
        onChange={setKind}
      />
      <CopyableSnippet what="command" text={formatRunCommand(name, flags)} />
    </Section>
  );
}
