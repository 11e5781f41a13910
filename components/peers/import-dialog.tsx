import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { Loaded } from "@/components/chain/loaded";
import { Badge } from "@/components/ui/badge";
import { Dialog } from "@/components/ui/dialog";
import { readTextFile } from "@/components/ui/files";
import { Form } from "@/components/ui/form";
import { counted } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { Rows } from "@/components/ui/table";
import { useAction } from "@/components/ui/use-action";
import type { Peer } from "@/lib/a2a/model/peers";
import { useSavePeers } from "./use-peers";

type Props = { agent: string; file: File; taken: Peer[]; onClose(): void };

export function ImportDialog({ agent, file, taken, onClose }: Props) {
  const { mutateAsync } = useSavePeers(agent);
  const query = useQuery({
    queryKey: ["peer-config", file.name, file.lastModified],
    queryFn: async () =>
      (await import("@/lib/a2a/model/peer-config")).parsePeerConfig(await readTextFile(file)),
    gcTime: 0,
    retry: false,
  });
  const save = useAction(() => mutateAsync({ peers: query.data?.peers ?? [], replace: true }).then(onClose));
  const isTaken = (name: string) => taken.some((peer) => peer.name.toLowerCase() === name.toLowerCase());
  return (
    <Dialog
      title={`Import from ${file.name}`}
      description="Only these peers leave your browser. The rest of the file does not."
      onClose={onClose}
    >
      <Loaded query={query} what="the file">
        {({ peers, notes }) => (
          <Form
            action={save}
            submit={`Import ${counted(peers.length, "peer")}`}
            incomplete={peers.length === 0}
          >
            {peers.length > 0 && (
              <Rows label="Peers in the file">
                {peers.map(({ name, address, token }) => (
                  <li key={name}>
                    <span className="min-w-0 flex-1 leading-tight">
                      <span className="block truncate font-medium">{name}</span>
                      <span className="block truncate font-mono text-muted text-xs">{address}</span>
                    </span>
                    {token && <Badge icon={KeyRound}>Token</Badge>}
                    {isTaken(name) && <Badge tone="warn">Replaces</Badge>}
                  </li>
                ))}
              </Rows>
            )}
            {[...new Set(notes)].map((note) => (
              <Notice key={note} tone="warn">
                {note}
              </Notice>
            ))}
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
