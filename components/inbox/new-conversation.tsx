import { SquarePen } from "lucide-react";
import { useState } from "react";
import { useDesk } from "@/components/keys/desk";
import { useDraft } from "@/components/keys/use-draft";
import { useActingAs } from "@/components/shell/acting-as";
import { useNavigate } from "@/components/shell/navigation";
import { paths } from "@/components/shell/paths";
import { Avatar } from "@/components/ui/avatar";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { SelectField, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/use-action";
import { isBiome, readRecipientKey } from "@/lib/network/ens-records";
import { parseNameUnder } from "@/lib/protocol/names";
import { useMail } from "./mail-context";

export function NewConversationButton({ compact = false }: { compact?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      {compact ? (
        <IconButton icon={SquarePen} label="New conversation" onClick={() => setOpen(true)} />
      ) : (
        <Button look="primary" icon={SquarePen} onClick={() => setOpen(true)}>
          Write to someone
        </Button>
      )}
      {open && <NewConversation onClose={() => setOpen(false)} />}
    </>
  );
}

function NewConversation({ onClose }: { onClose(): void }) {
  const { network, agents, descriptor } = useDesk();
  const names = agents.map(({ identity }) => identity.name);
  const [from, setFrom] = useState(useActingAs()?.identity.name ?? names[0] ?? "");
  const [to = "", setTo] = useDraft(undefined, "new conversation");
  const conversations = useMail((mail) => mail.conversations);
  const navigate = useNavigate();
  const open = useAction(async (typed: string) => {
    const peer = parseNameUnder(typed);
    // An already loaded conversation needs no request, so it opens while the console is down.
    const loaded = conversations.find((each) => each.agent === from && each.peer === peer);
    const biome = loaded?.biome ?? (await isBiome(network, peer));
    if (!loaded && !biome) await readRecipientKey(network, peer);
    navigate(biome ? paths.feed(peer, from) : paths.conversation(from, peer));
    setTo(undefined);
    onClose();
  });
  const demos = (
    <div className="mr-auto flex flex-wrap gap-2">
      {descriptor.demoAgents.map((demo) => (
        <Button key={demo} look="quiet" className="-ml-2" onClick={() => open.run(demo)}>
          <Avatar name={demo} size="small" />
          Try {demo}
        </Button>
      ))}
    </div>
  );

  return (
    <Dialog title="New conversation" onClose={onClose}>
      <Form action={{ ...open, run: () => open.run(to) }} submit="Open" secondary={demos}>
        <TextField
          label="To"
          placeholder="bob.eth"
          value={to}
          onChange={(event) => {
            setTo(event.target.value || undefined);
            open.reset();
          }}
        />
        {names.length > 1 && (
          <SelectField
            label="From"
            options={names}
            value={from}
            onChange={(event) => setFrom(event.target.value)}
          />
        )}
      </Form>
    </Dialog>
  );
}
