import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { Loaded } from "@/components/chain/loaded";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { readTextFile } from "@/components/ui/files";
import { counted } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Rows } from "@/components/ui/table";
import type { Peer } from "@/lib/a2a/model/peers";
import { useSavePeers } from "./use-peers";

type Props = { agent: string; file: File; taken: Peer[]; onClose(): void };

export function ImportDialog({ agent, file, taken, onClose }: Props) {
  const { mutate, error, isPending } = useSavePeers(agent);
  const query = useQuery({
    queryKey: ["peer-config", file.name, file.lastModified],
    queryFn: async () =>
      (await import("@/lib/a2a/model/peer-config")).parsePeerConfig(await readTextFile(file)),
    gcTime: 0,
    retry: false,
  });
  const isTaken = (name: string) => taken.some((peer) => peer.name.toLowerCase() === name.toLowerCase());
  return (
    <Dialog
      title={`Import from ${file.name}`}
      description="Only these peers leave your browser. The rest of the file does not."
      onClose={onClose}
    >
      <Loaded query={query} what="the file">
        {({ peers, notes }) => (
          <>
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
            <ErrorNotice error={error} />
            <div className="flex justify-end">
              <Button
                look="primary"
                disabled={peers.length === 0 || isPending}
                onClick={() => mutate(peers, { onSuccess: onClose })}
              >
                Import {counted(peers.length, "peer")}
              </Button>
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
