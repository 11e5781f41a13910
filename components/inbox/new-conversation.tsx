import { useMutation } from "@tanstack/react-query";
import { SquarePen } from "lucide-react";
import { useRouter } from "next/navigation";
import { type FormEvent, useState } from "react";
import { useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { Avatar } from "@/components/ui/avatar";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { SelectField, TextField } from "@/components/ui/field";
import { isBiome, readRecipientKey } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import { parseNameUnder } from "@/lib/protocol/names";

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
  const [to, setTo] = useState("");
  const router = useRouter();
  const open = useMutation({
    async mutationFn(typed: string) {
      const peer = parseNameUnder(typed);
      const biome = await isBiome(network, peer);
      if (!biome) await readRecipientKey(network, peer);
      router.push(biome ? paths.feed(peer, from) : paths.conversation(from, peer));
      onClose();
    },
  });

  function submit(event: FormEvent): void {
    event.preventDefault();
    open.mutate(to);
  }

  return (
    <Dialog title="New conversation" onClose={onClose}>
      <form onSubmit={submit} className="space-y-4">
        <TextField
          label="To"
          placeholder="bob.eth"
          value={to}
          onChange={(event) => {
            setTo(event.target.value);
            open.reset();
          }}
          error={open.error ? explain(open.error) : undefined}
        />
        {names.length > 1 && (
          <SelectField
            label="From"
            options={names}
            value={from}
            onChange={(event) => setFrom(event.target.value)}
          />
        )}
        <div className="flex flex-wrap items-center gap-2">
          {descriptor.demoAgents.map((demo) => (
            <Button key={demo} look="quiet" className="-ml-2" onClick={() => open.mutate(demo)}>
              <Avatar name={demo} size="small" />
              Try {demo}
            </Button>
          ))}
          <Button type="submit" look="primary" className="ml-auto" disabled={open.isPending}>
            Open
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
