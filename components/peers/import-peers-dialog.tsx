import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { Dialog } from "@/components/ui/dialog";
import { readTextFile } from "@/components/ui/files";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatCount } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/query-view";
import { RowList } from "@/components/ui/table";
import type { Peer } from "@/lib/api/peers";
import { useSavePeers } from "./use-peers";

type Props = { agent: string; file: File; existingPeers: Peer[]; onClose(): void };

export function ImportPeersDialog({ agent, file, existingPeers, onClose }: Props) {
  const { mutateAsync } = useSavePeers(agent);
  const query = useQuery({
    queryKey: ["peer-config", file.name, file.lastModified],
    queryFn: async () => (await import("@/lib/api/peer-config")).parsePeerConfig(await readTextFile(file)),
    gcTime: 0,
    retry: false,
  });
  const save = useAction(() => mutateAsync({ peers: query.data?.peers ?? [], replace: true }).then(onClose));
  const exists = (name: string) =>
    existingPeers.some((peer) => peer.name.toLowerCase() === name.toLowerCase());
  return (
    <Dialog
      title={`Import from ${file.name}`}
      description="Only these peers leave your browser. The rest of the file does not."
      onClose={onClose}
    >
      <QueryView query={query} what="the file">
        {({ peers, notes }) => (
          <Form
            action={save}
            submitLabel={`Import ${formatCount(peers.length, "peer")}`}
            incomplete={peers.length === 0}
          >
            {peers.length > 0 && (
              <RowList label="Peers in the file">
                {peers.map(({ name, address, token }) => (
                  <li key={name}>
                    <span className="min-w-0 flex-1 leading-tight">
                      <span className="block truncate font-medium">{name}</span>
                      <span className="block truncate font-mono text-muted text-xs">{address}</span>
                    </span>
                    {token && <Badge icon={KeyRound}>Token</Badge>}
                    {exists(name) && <Badge tone="warn">Replaces</Badge>}
                  </li>
                ))}
              </RowList>
            )}
            {[...new Set(notes)].map((note) => (
              <Notice key={note} tone="warn">
                {note}
              </Notice>
            ))}
          </Form>
        )}
      </QueryView>
    </Dialog>
  );
}
