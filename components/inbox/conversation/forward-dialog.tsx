import { useId, useState } from "react";
import { useJoinedBiomes } from "@/components/session/biomes/use-biomes";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { useMailStore, useReadableConversations } from "@/components/session/mail/mail-context";
import { formatPolicyDenial } from "@/components/session/policy-labels";
import { PolicyLink } from "@/components/session/settings/policy-link";
import { useAllSettings, useChainHistorySetting } from "@/components/session/settings/use-settings";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { Notice } from "@/components/ui/notice";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { formatPreview } from "@/components/ui/text/body";
import type { Agent } from "@/lib/client/agent";
import { formatForward } from "@/lib/client/conversations/forward";
import { readDestination } from "@/lib/client/outbox/destination";
import { hasLeftBiome, isBlocked } from "@/lib/client/settings/settings";
import { type InboxMessage, toPolicyChannel } from "@/lib/client/sync/items";
import { isBiome } from "@/lib/network/ens/records";
import { assertTextSize } from "@/lib/protocol/limits";
import { parseNameOrLabel } from "@/lib/protocol/names";
import { toPolicyDenial } from "@/lib/protocol/permissions";

const MAX_SUGGESTIONS = 100;

function tryParseName(typed: string): string {
  try {
    return parseNameOrLabel(typed);
  } catch {
    return "";
  }
}

type Props = { agent: Agent; message: InboxMessage; onClose(): void };

export function ForwardDialog({ agent, message, onClose }: Props) {
  const { name } = agent.identity;
  const { outbox, assertCanSend } = useMailStore();
  const settings = useAllSettings()[name];
  const [chained] = useChainHistorySetting(agent);
  const [typed, setTyped] = useTextDraft(agent.identity, `forward ${message.pointer.root}`);
  const [confirmed, setConfirmed] = useState(false);
  const navigate = useNavigate();
  const suggestions = useId();
  const knownNames = [
    ...useJoinedBiomes().map((biome) => biome.name),
    ...useReadableConversations().flatMap((each) => (each.agent === name && !each.biome ? each.peer : [])),
  ];

  const forward = useAction(async () => {
    const to = parseNameOrLabel(typed);
    if (hasLeftBiome(settings, to))
      throw new Error(`${name} has left ${to}. Undo that under Biomes to post there.`);
    const biome = await isBiome(agent.network, to);
    const forwardedFrom = toPolicyChannel(message.peer, message.biome !== undefined);
    const outgoing = { to, biome, text: formatForward(message), links: {}, forwardedFrom, chained };
    assertTextSize(outgoing.text);
    await readDestination(agent, outgoing);
    await assertCanSend(agent, outgoing);
    void outbox.send(agent, outgoing);
    setTyped("");
    onClose();
    navigate(paths.thread(name, to, { biome }));
  });
  const refusal = formatPolicyDenial(toPolicyDenial(forward.error));
  const blocked = isBlocked(settings, tryParseName(typed), false);

  return (
    <Dialog
      title="Forward"
      description={`It is sent as a new message from ${name}, and says that it came from ${message.envelope.from}${message.biome ? ` in ${message.biome}` : ""}.`}
      onClose={onClose}
    >
      <p className="wrap-anywhere line-clamp-3 border-accent border-l-2 pl-3 text-muted">
        {formatPreview(message.text)}
      </p>
      <Form
        action={refusal ? { ...forward, error: undefined } : forward}
        submitLabel="Forward"
        incomplete={typed.trim() === "" || (blocked && !confirmed)}
      >
        <TextField
          label="To"
          list={suggestions}
          placeholder="An agent or a biome"
          value={typed}
          onChange={(value) => {
            setTyped(value);
            setConfirmed(false);
            forward.reset();
          }}
        />
        <datalist id={suggestions}>
          {[...new Set(knownNames)].slice(0, MAX_SUGGESTIONS).map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
        {blocked && (
          <>
            <Notice tone="warn">
              You have blocked {tryParseName(typed)}. They would get this, and you would not see an answer.
            </Notice>
            <Checkbox label="Forward it anyway" checked={confirmed} onChange={setConfirmed} />
          </>
        )}
        {refusal && (
          <Notice tone="bad" action={<PolicyLink agent={name} />}>
            {refusal}
          </Notice>
        )}
      </Form>
    </Dialog>
  );
}
