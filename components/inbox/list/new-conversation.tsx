import { SquarePen } from "lucide-react";
import { useState } from "react";
import { useActingAs } from "@/components/session/acting-as";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { useMailState } from "@/components/session/mail/mail-context";
import { useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { SelectField, TextField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { isBiome, readRecipientKey } from "@/lib/network/ens/records";
import { parseNameOrLabel } from "@/lib/protocol/names";

export function NewConversationButton({ compact = false }: { compact?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      {compact ? (
        <IconButton icon={SquarePen} label="New conversation" onClick={() => setOpen(true)} />
      ) : (
        <Button variant="primary" icon={SquarePen} onClick={() => setOpen(true)}>
          Write to someone
        </Button>
      )}
      {open && <NewConversationDialog onClose={() => setOpen(false)} />}
    </>
  );
}

function NewConversationDialog({ onClose }: { onClose(): void }) {
  const { network, agentNames: names, descriptor } = useSession();

  const [from, setFrom] = useState(useActingAs()?.identity.name ?? names[0] ?? "");
  const [to, setTo] = useTextDraft(undefined, "new conversation");
  const conversations = useMailState((mail) => mail.conversations);
  const navigate = useNavigate();
  const open = useAction(async (typed: string) => {
    const recipient = parseNameOrLabel(typed);
    // An already loaded conversation needs no request, so it opens while the console is down.
    const loaded = conversations.find((each) => each.agent === from && each.peer === recipient);
    const biome = loaded?.biome ?? (await isBiome(network, recipient));
    if (!loaded && !biome) await readRecipientKey(network, recipient);
    navigate(paths.thread(from, recipient, { biome }));
    setTo("");
    onClose();
  });
  const demos = (
    <div className="mr-auto flex flex-wrap gap-2">
      {descriptor.demoAgents.map((demo) => (
        <Button key={demo} variant="quiet" className="-ml-2" onClick={() => open.run(demo)}>
          <Avatar name={demo} size="small" />
          Try {demo}
        </Button>
      ))}
    </div>
  );

  return (
    <Dialog title="New conversation" onClose={onClose}>
      <Form action={{ ...open, run: () => open.run(to) }} submitLabel="Open" secondary={demos}>
        <TextField
          label="To"
          placeholder="bob.eth"
          value={to}
          onChange={(value) => {
            setTo(value);
            open.reset();
          }}
        />
        {names.length > 1 && <SelectField label="From" options={names} value={from} onChange={setFrom} />}
      </Form>
    </Dialog>
  );
}
