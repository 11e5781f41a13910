import { useQuery } from "@tanstack/react-query";
import { Archive } from "lucide-react";
import { useState } from "react";
import { useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { EmptyState } from "@/components/ui/states";
import { RowList } from "@/components/ui/table";
import { Markdown } from "@/components/ui/text/markdown";
import { RelativeTime } from "@/components/ui/time";
import type { Identity } from "@/lib/client/agent";
import { openIndexedDbCache } from "@/lib/client/cache/indexeddb-cache";
import { type Conversation, groupConversations } from "@/lib/client/conversations/conversations";
import { Inbox } from "@/lib/client/sync/inbox";
import { getChainCacheId } from "@/lib/network/config";

const PAGE_SIZE = 20;

/** A retired agent's conversations, read from the chain with the keys that were kept. */
export function RetiredAgentPage({ identity }: { identity: Identity }) {
  const { name, keys } = identity;
  const { network, descriptor } = useSession();
  const conversations = useQuery({
    queryKey: ["retired", name, keys.publicKey],
    async queryFn() {
      const inbox = new Inbox(network, [identity], {
        cache: openIndexedDbCache(getChainCacheId(descriptor)),
        discover: true,
      });
      await inbox.sync();
      return groupConversations(inbox.items());
    },
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <>
      <PageHeader title={name} icon={<Avatar name={name} />}>
        <Badge icon={Archive}>Retired</Badge>
      </PageHeader>
      <PageBody narrow>
        <QueryView query={conversations} what="its conversations">
          {(all) =>
            all.length === 0 ? (
              <EmptyState icon={Archive} title="No messages">
                It neither sent nor received a sealed message.
              </EmptyState>
            ) : (
              all.map((each) => <Transcript key={`${each.peer} ${each.biome}`} conversation={each} />)
            )
          }
        </QueryView>
      </PageBody>
    </>
  );
}

function Transcript({ conversation: { peer, biome, messages } }: { conversation: Conversation }) {
  const [count, setCount] = useState(PAGE_SIZE);
  const more = messages.length > count && (
    <Button size="small" onClick={() => setCount(count * 5)}>
      Show earlier messages
    </Button>
  );
  return (
    <Section title={`${biome ? "In" : "With"} ${peer}`} action={more}>
      <RowList label={`Messages ${biome ? "in" : "with"} ${peer}`}>
        {messages.slice(-count).map(({ id, envelope, pointer, text }) => (
          <li key={id}>
            <div className="min-w-0 flex-1 space-y-1">
              <p className="text-muted text-xs">
                {envelope.from} · <RelativeTime seconds={pointer.time} />
              </p>
              <Markdown text={text} />
            </div>
          </li>
        ))}
      </RowList>
    </Section>
  );
}
