"use client";

import { Plus, Upload, Waypoints } from "lucide-react";
import { useState } from "react";
import { QueryView } from "@/components/chain/loaded";
import { useSession } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { PageBody, PageHeader, Section } from "@/components/shell/page";
import { Button } from "@/components/ui/button";
import { SelectField } from "@/components/ui/field";
import { FileButton } from "@/components/ui/files";
import { EmptyState } from "@/components/ui/states";
import { useSearchParam } from "@/components/ui/use-search-param";
import { ImportPeersDialog } from "./import-dialog";
import { PeerCard } from "./peer-card";
import { PeerDialog } from "./peer-dialog";
import { usePeers } from "./use-peers";

export function PeersPage() {
  const names = useSession().agents.map(({ identity }) => identity.name);
  const actingAs = useActingAs()?.identity.name;
  const [chosen, setChosen] = useSearchParam("agent");
  const agent = actingAs ?? names.find((name) => name === chosen) ?? names[0] ?? "";
  const query = usePeers(agent);
  const [adding, setAdding] = useState(false);
  const [file, setFile] = useState<File>();
  const actions = (
    <div className="flex flex-wrap justify-center gap-2">
      <FileButton icon={Upload} onFile={setFile}>
        Import config.yaml
      </FileButton>
      <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
        Add a peer
      </Button>
    </div>
  );
  return (
    <>
      <PageHeader title="Peers" />
      <PageBody narrow>
        {!actingAs && (
          <div className="max-w-xs">
            <SelectField
              label="Agent"
              options={names}
              value={agent}
              onChange={(event) => setChosen(event.target.value)}
            />
          </div>
        )}
        <QueryView query={query} what="the peers">
          {(peers) =>
            peers.length === 0 ? (
              <EmptyState icon={Waypoints} title="No peers yet" action={actions}>
                A peer is an A2A agent elsewhere, such as a Hermes Agent, that {agent} can give tasks to.
              </EmptyState>
            ) : (
              <Section
                title={`Peers of ${agent}`}
                description="Send them tasks from this page, the command line or MCP."
                action={actions}
              >
                <ul aria-label="Peers" className="space-y-3">
                  {peers.map((peer) => (
                    <PeerCard key={`${agent} ${peer.name}`} agent={agent} peer={peer} />
                  ))}
                </ul>
              </Section>
            )
          }
        </QueryView>
      </PageBody>
      {adding && (
        <PeerDialog agent={agent} existingPeers={query.data ?? []} onClose={() => setAdding(false)} />
      )}
      {file && (
        <ImportPeersDialog
          agent={agent}
          file={file}
          existingPeers={query.data ?? []}
          onClose={() => setFile(undefined)}
        />
      )}
    </>
  );
}
