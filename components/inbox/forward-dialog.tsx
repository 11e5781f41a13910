import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useId } from "react";
import { paths } from "@/components/shell/paths";
import { previewOf } from "@/components/text/body";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { TextField } from "@/components/ui/field";
import type { Agent } from "@/lib/client/agent";
import { channelOf } from "@/lib/client/conversations";
import { readDestination } from "@/lib/client/send/destination";
import type { Message } from "@/lib/client/sync/items";
import { isBiome } from "@/lib/network/ens-records";
import { explain } from "@/lib/network/errors";
import { parseNameUnder } from "@/lib/protocol/names";
import { useMail, useMailContext } from "./mail-context";
import { useChaining } from "./use-chaining";

export function ForwardDialog({
  agent,
  message,
  onClose,
}: {
  agent: Agent;
  message: Message;
  onClose(): void;
}) {
  const { outbox, permit } = useMailContext();
  const { biomes, conversations } = useMail((mail) => mail);
  const [chained] = useChaining(agent);
  const router = useRouter();
  const suggestions = useId();
  const { name } = agent.identity;
  const known = new Set([
    ...biomes,
    ...conversations.flatMap((each) => (each.agent === name ? each.peer : [])),
  ]);

  const forward = useMutation({
    async mutationFn(typed: string) {
      const to = parseNameUnder(typed);
      const biome = await isBiome(agent.network, to);
      const forwardedFrom = channelOf(message.peer, message.biome !== undefined);
      const letter = { to, biome, text: message.text, links: {}, forwardedFrom, chained };
      await readDestination(agent, letter);
      await permit(agent, letter);
      void outbox.send(agent, letter);
      onClose();
      router.push(biome ? paths.feed(to, name) : paths.conversation(name, to));
    },
  });

  return (
    <Dialog title="Forward" description={`It is sent anew, from ${name}.`} onClose={onClose}>
      <p className="line-clamp-3 border-accent border-l-2 pl-3 text-muted">{previewOf(message.text)}</p>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          forward.mutate(`${new FormData(event.currentTarget).get("to")}`);
        }}
      >
        <TextField
          label="To"
          name="to"
          list={suggestions}
          placeholder="An agent or a biome"
          onChange={forward.reset}
          error={forward.error ? explain(forward.error) : undefined}
        />
        <datalist id={suggestions}>
          {[...known].slice(0, 100).map((peer) => (
            <option key={peer} value={peer} />
          ))}
        </datalist>
        <Button type="submit" look="primary" className="self-end" disabled={forward.isPending}>
          Forward
        </Button>
      </form>
    </Dialog>
  );
}
