import { useFormDraft } from "@/components/session/hooks/use-draft";
import { formatDuration } from "@/components/ui/duration";
import { Checkbox, TextField } from "@/components/ui/field";
import { firstErrorMessage, secondsInputSchema } from "@/components/ui/field-parsers";
import { Section } from "@/components/ui/page-layout";
import { SegmentedControl } from "@/components/ui/segmented-control";
import {
  type EndpointView,
  endpointSettingsSchema,
  INBOUND_MODES,
  type InboundMode,
} from "@/lib/a2a/endpoint";
import { EndpointSettingsForm } from "./endpoint-settings-form";
import { type EndpointSubject, endpointDraftId } from "./endpoint-subject";

type RulesFields = { replyWindow: string; turns: string; inbound: InboundMode; deduplicate: boolean };

const INBOUND_MODE_LABELS: Record<InboundMode, { label: string; about: string }> = {
  filter: {
    label: "Filter",
    about:
      "Obvious attempts to override instructions are removed, and the caller is told. Code, files and data are only flagged.",
  },
  flag: { label: "Flag", about: "Suspected prompt injection is shown to you, but not removed." },
  off: { label: "Off", about: "Messages reach the runner as they were sent." },
};

type Props = { subject: EndpointSubject; endpoint: EndpointView };

export function EndpointRulesForm({ subject, endpoint: { settings, consoleReplyWindow } }: Props) {
  const draft = useFormDraft<RulesFields>(subject.identity, endpointDraftId("a2a rules", subject), {
    replyWindow: `${settings.replyWindow ?? ""}`,
    turns: `${settings.turnsPerContext}`,
    inbound: settings.inbound,
    deduplicate: settings.deduplicate,
  });
  const { values: rules, edit, bind } = draft;
  const { inbound, deduplicate } = rules;
  const replyWindow = secondsInputSchema.safeParse(rules.replyWindow);
  const turns = endpointSettingsSchema.shape.turnsPerContext.safeParse(Number(rules.turns));
  const { replyWindow: windowEdit, turns: turnsEdit, ...switches } = draft.edits;
  const edits = {
    ...switches,
    ...(windowEdit !== undefined && { replyWindow: replyWindow.data }),
    ...(turnsEdit !== undefined && { turnsPerContext: turns.data }),
  };
  const validEdits = replyWindow.success && turns.success ? edits : undefined;

  return (
    <Section title="Rules">
      <EndpointSettingsForm name={subject.name} what="rules" draft={draft} edits={validEdits}>
        <div className="grid gap-4 sm:grid-cols-2">
          <TextField
            label="Reply window"
            placeholder={formatDuration(1000 * consoleReplyWindow)}
            hint="How many seconds a call waits. After that the task goes on, and its result is kept."
            error={firstErrorMessage(replyWindow)}
            {...bind("replyWindow")}
          />
          <TextField
            label="Messages in a conversation"
            inputMode="numeric"
            hint="A cap, so that two agents cannot talk forever."
            error={firstErrorMessage(turns)}
            {...bind("turns")}
          />
        </div>
        <fieldset aria-label="Inbound guard" className="flex flex-wrap items-center gap-x-6 gap-y-2 py-1">
          <p className="min-w-0 flex-1 basis-64">
            <span className="font-medium">Inbound guard</span>
            <span className="block text-[13px] text-muted">{INBOUND_MODE_LABELS[inbound].about}</span>
          </p>
          <SegmentedControl
            options={INBOUND_MODES}
            getLabel={(mode) => INBOUND_MODE_LABELS[mode].label}
            {...bind("inbound")}
          />
        </fieldset>
        <Checkbox
          label="A message that is sent twice gives the same task"
          hint="Turn this off only for a caller that reuses message ids."
          checked={deduplicate}
          onChange={(checked) => edit({ deduplicate: checked })}
        />
      </EndpointSettingsForm>
    </Section>
  );
}
