import { Plus, Upload, Waypoints } from "lucide-react";
import { useState } from "react";
import { useActingAs } from "@/components/session/acting-as";
import { useAgentApiQuery } from "@/components/session/hooks/use-console";
import { useSession } from "@/components/session/unlocked-session";
import { Button } from "@/components/ui/button";
import { SelectField } from "@/components/ui/field";
import { FileButton } from "@/components/ui/files";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { EmptyState } from "@/components/ui/states";
import { peersApi } from "@/lib/api/peers";
import { ImportPeersDialog } from "./import-peers-dialog";
import { PeerCard } from "./peer-card";
import { PeerDialog } from "./peer-dialog";

export function PeersPage() {
  const names = useSession().agentNames;
  const actingAs = useActingAs()?.identity.name;
  const [chosen, setChosen] = useSearchParam("agent");
  const agent = actingAs ?? names.find((name) => name === chosen) ?? names[0] ?? "";
  const query = useAgentApiQuery(peersApi.list, { name: agent }, 10_000);
  const dialogProps = { agent, existingPeers: query.data ?? [] };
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
            <SelectField label="Agent" options={names} value={agent} onChange={setChosen} />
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
      {adding && <PeerDialog {...dialogProps} onClose={() => setAdding(false)} />}
      {file && <ImportPeersDialog {...dialogProps} file={file} onClose={() => setFile(undefined)} />}
    </>
  );
}
