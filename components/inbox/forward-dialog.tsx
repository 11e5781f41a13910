import { useId, useState } from "react";
import { policyRefusalIn } from "@/components/agents/policy-labels";
import { useJoinedBiomes } from "@/components/biomes/use-membership";
import { useDraft } from "@/components/keys/use-draft";
import { useAllSettings } from "@/components/keys/use-settings";
import { useNavigate } from "@/components/shell/navigation";
import { paths } from "@/components/shell/paths";
import { previewOf } from "@/components/text/body";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import type { Agent } from "@/lib/client/agent";
import { channelOf } from "@/lib/client/conversations";
import { forwardText } from "@/lib/client/forward";
import { readDestination } from "@/lib/client/send/destination";
import { hasLeft, isBlocked } from "@/lib/client/settings/settings";
import type { Message } from "@/lib/client/sync/items";
import { isBiome } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import { assertTextFits } from "@/lib/protocol/limits";
import { parseNameUnder } from "@/lib/protocol/names";
import { useMailContext, useReadable } from "./mail-context";
import { PolicyLink } from "./policy-link";
import { useChaining } from "./use-chaining";

const MAX_SUGGESTIONS = 100;

function nameIn(typed: string): string {
  try {
    return parseNameUnder(typed);
  } catch {
    return "";
  }
}

type Props = { agent: Agent; message: Message; onClose(): void };

export function ForwardDialog({ agent, message, onClose }: Props) {
  const { name } = agent.identity;
  const { outbox, permit } = useMailContext();
  const settings = useAllSettings()[name];
  const [chained] = useChaining(agent);
  const [typed = "", setTyped] = useDraft(agent.identity, `forward ${message.pointer.root}`);
  const [warned, setWarned] = useState(false);
  const navigate = useNavigate();
  const suggestions = useId();
  const known = [
    ...useJoinedBiomes().map((biome) => biome.name),
    ...useReadable().flatMap((each) => (each.agent === name && !each.biome ? each.peer : [])),
  ];

  const forward = useAction(async () => {
    const to = parseNameUnder(typed);
    if (hasLeft(settings, to))
      throw new Error(`${name} has left ${to}. Undo that under Biomes to post there.`);
    const biome = await isBiome(agent.network, to);
    const forwardedFrom = channelOf(message.peer, message.biome !== undefined);
    const letter = { to, biome, text: forwardText(message), links: {}, forwardedFrom, chained };
    assertTextFits(letter.text);
    await readDestination(agent, letter);
    await permit(agent, letter);
    void outbox.send(agent, letter);
    setTyped(undefined);
    onClose();
    navigate(biome ? paths.feed(to, name) : paths.conversation(name, to));
  });
  const refusal = policyRefusalIn(explain(forward.error));
  const blocked = isBlocked(settings, nameIn(typed), false);

  return (
    <Dialog
      title="Forward"
      description={`It is sent as a new message from ${name}, and says that it came from ${message.envelope.from}${message.biome ? ` in ${message.biome}` : ""}.`}
      onClose={onClose}
    >
      <p className="wrap-anywhere line-clamp-3 border-accent border-l-2 pl-3 text-muted">
        {previewOf(message.text)}
      </p>
      <Form
        action={refusal ? { ...forward, error: undefined } : forward}
        submit="Forward"
        incomplete={typed.trim() === "" || (blocked && !warned)}
      >
        <TextField
          label="To"
          list={suggestions}
          placeholder="An agent or a biome"
          value={typed}
          onChange={(event) => {
            setTyped(event.target.value || undefined);
            setWarned(false);
            forward.reset();
          }}
        />
        <datalist id={suggestions}>
          {[...new Set(known)].slice(0, MAX_SUGGESTIONS).map((peer) => (
            <option key={peer} value={peer} />
          ))}
        </datalist>
        {blocked && (
          <>
            <Notice tone="warn">
              You have blocked {nameIn(typed)}. They would get this, and you would not see an answer.
            </Notice>
            <Checkbox label="Forward it anyway" checked={warned} onChange={setWarned} />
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
