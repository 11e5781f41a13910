import { useState } from "react";
import { AttachmentField } from "@/components/files/attachment-tray";
import { UploadEstimate } from "@/components/files/upload-estimate";
import { useAttachments } from "@/components/files/use-attachments";
import { CostEstimate } from "@/components/records/cost-estimate";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { useMailStore } from "@/components/session/mail/mail-context";
import { useChainHistorySetting } from "@/components/session/settings/use-settings";
import { Dialog } from "@/components/ui/dialog";
import { formatDuration } from "@/components/ui/duration";
import { SelectField, TextArea } from "@/components/ui/field";
import { Form, isSubmitShortcut } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatNameList } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import { buildRoundRequest } from "@/lib/client/requests/ask-team";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { listRespondents, readTeam, type Team } from "@/lib/protocol/team";
import { useWaitingStates } from "./use-rounds";

type Props = {
  /** The user's agents that can post in the biome. The first is the default. */
  askers: [Agent, ...Agent[]];
  biome: BiomeDocument;
  /** The thread of an earlier round, whose question and result the team then sees too. */
  thread?: string;
  onAsked?(asker: string): void;
  onClose(): void;
};

function describeRound(biome: BiomeDocument, team: Team, asker: string): string {
  if (team.mode === "delegate") return `${team.lead} asks the members that it needs, and writes the result.`;
  const respondents = listRespondents(biome, team, asker);
  if (respondents.length === 0) return "The team has no member to ask, besides its lead and the asker.";
  return `It goes to ${formatNameList(respondents)}, with ${formatDuration(1000 * team.deadline)} to answer. Then ${team.lead} writes the result.`;
}

export function AskTeamDialog({ askers, biome, thread, onAsked, onClose }: Props) {
  const [chosen, setChosen] = useState<string>();
  const asker = askers.find(({ identity }) => identity.name === chosen) ?? askers[0];
  const { name } = asker.identity;
  const [text, setText] = useTextDraft(undefined, `question ${biome.name} ${thread ?? ""}`);
  const [chained] = useChainHistorySetting(asker);
  const { outbox } = useMailStore();
  const team = readTeam(biome);
  const leadState = useWaitingStates()(team?.lead ?? "");
  const isBlank = text.trim() === "";
  const attachments = useAttachments(`question ${biome.name} ${thread ?? ""}`);
  const ask = useAction(() => {
    if (!team) throw new Error(`${biome.name} is no longer a team.`);
    const question = { ...buildRoundRequest(biome.name, team, text.trim(), thread), chained };
    return attachments.sealInto(asker, question, (complete) => {
      void outbox.send(asker, complete);
      setText("");
      onAsked?.(name);
      onClose();
    });
  });
  return (
    <Dialog title={thread ? "Follow up" : "Ask the team"} onClose={onClose}>
      <Form
        action={ask}
        submitLabel="Ask"
        incomplete={isBlank}
        secondary={<CostEstimate work={{ messages: 1 }} />}
      >
        <TextArea
          label="Question"
          rows={4}
          dir="auto"
          hint={team && describeRound(biome, team, name)}
          readOnly={Boolean(attachments.work)}
          value={text}
          onChange={setText}
          onKeyDown={(event) => isSubmitShortcut(event) && !isBlank && ask.run()}
        />
        <AttachmentField attachments={attachments} />
        <UploadEstimate agent={asker} files={attachments.files} />
        {askers.length > 1 && (
          <SelectField
            label="Ask as"
            options={askers.map(({ identity }) => identity.name)}
            value={name}
            onChange={setChosen}
          />
        )}
        {(leadState === "Offline" || leadState === "Paused") && (
          <Notice tone="warn">
            The lead, {team?.lead}, is {leadState.toLowerCase()}. There is no result until it is back.
          </Notice>
        )}
      </Form>
    </Dialog>
  );
}
