import { formatNumber } from "@/components/activity/format";
import { useCurrentActivity } from "@/components/activity/use-turns";
import { useFormDraft } from "@/components/session/hooks/use-draft";
import { useChangeSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { Button, ignoreRepeatClicks } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { countInputSchema, firstErrorMessage } from "@/components/ui/field-parsers";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { Section } from "@/components/ui/page-layout";
import { RowList } from "@/components/ui/table";
import { firstHourOfDay, sumUsage } from "@/lib/client/activity/usage";
import type { Agent } from "@/lib/client/agent";
import { listAllowedTools, setToolAllowed } from "@/lib/client/settings/allowed-tools";
import type { Budget, Settings } from "@/lib/client/settings/settings";

const LIMITS = ["tokens", "turns"] as const;
const LABELS = { tokens: "Tokens a day", turns: "Turns a day" };

type Props = { agent: Agent; settings: Settings };

export function BudgetSection({ agent, settings: { budget = {} } }: Props) {
  const { settings } = useSession();
  const asText = (limit: keyof Budget) => budget[limit]?.toLocaleString("en") ?? "";
  const draft = useFormDraft(agent.identity, "budget", { tokens: asText("tokens"), turns: asText("turns") });
  const today = sumUsage(
    useCurrentActivity().data?.usage[agent.identity.name] ?? [],
    firstHourOfDay(Date.now()),
  );
  const used = { tokens: today.input + today.output, turns: today.turns };
  const parse = (limit: keyof Budget) => countInputSchema.safeParse(draft.values[limit]);
  const save = useAction(async () => {
    const edits = LIMITS.filter((limit) => limit in draft.edits).map((limit) => ({
      path: ["budget", limit],
      value: parse(limit).data,
    }));
    await settings.change(agent, { type: "set", edits });
    await settings.get(agent).save();
    draft.discard();
  });
  return (
    <Section
      title="Daily budget"
      description="At a limit, new turns wait until midnight UTC or until you raise it. A turn that has begun is finished. Only models, and programs that report their usage, count tokens."
    >
      <Form
        action={save}
        submitLabel="Save the budget"
        incomplete={!draft.edited || LIMITS.some((limit) => parse(limit).error)}
      >
        <div className="grid gap-4 sm:grid-cols-2">
          {LIMITS.map((limit) => (
            <TextField
              key={limit}
              label={LABELS[limit]}
              placeholder="No limit"
              hint={`${formatNumber(used[limit])} used today`}
              error={firstErrorMessage(parse(limit))}
              {...draft.bind(limit)}
            />
          ))}
        </div>
      </Form>
    </Section>
  );
}

export function AllowedToolsSection({ agent, settings }: Props) {
  const change = useChangeSettings(agent);
  const tools = listAllowedTools(settings);
  if (tools.length === 0) return null;
  return (
    <Section
      title="Always allowed"
      description="The agent uses these tools without asking you, whoever it works for."
    >
      <RowList label="Always allowed">
        {tools.map((tool) => (
          <li key={tool}>
            <code className="wrap-anywhere min-w-0 flex-1 text-[13px]">{tool}</code>
            <Button size="small" onClick={ignoreRepeatClicks(() => change(setToolAllowed(tool, false)))}>
              Ask me again
            </Button>
          </li>
        ))}
      </RowList>
    </Section>
  );
}
