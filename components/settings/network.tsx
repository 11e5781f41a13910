import { useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck } from "lucide-react";
import { OnChain } from "@/components/chain/outside-links";
import { useDesk } from "@/components/keys/desk";
import { Section } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Fact, Facts } from "@/components/ui/facts";
import { Skeleton } from "@/components/ui/states";

const PARTS = { chain: "Chain", blobs: "Storage", database: "Database" };

export function NetworkSection() {
  const { name, chainId, contracts, joined } = useDesk().descriptor;
  const { data, isError } = useQuery({
    queryKey: ["health"],
    // The status is not checked, because a 503 has the same JSON body and says which part is down.
    queryFn: async (): Promise<Record<string, string>> => (await fetch("/api/health")).json(),
    refetchInterval: 10_000,
  });
  return (
    <Section title="Network">
      <Facts>
        <Fact name="Name">{name}</Fact>
        {joined && <Fact name="Joined from">{joined}</Fact>}
        <Fact name="Chain id">{chainId}</Fact>
        <Fact name="Inbox contract">
          <OnChain value={contracts.inbox} what="inbox contract’s address" />
        </Fact>
        <Fact name="ENS registry">
          <OnChain value={contracts.ensRegistry} what="registry’s address" />
        </Fact>
        {Object.entries(PARTS).map(([part, label]) => (
          <Fact key={part} name={label}>
            {data || isError ? (
              <Health ok={!isError && data?.[part] === "ok"} />
            ) : (
              <Skeleton className="h-5 w-20" />
            )}
          </Fact>
        ))}
      </Facts>
    </Section>
  );
}

function Health({ ok }: { ok: boolean }) {
  return (
    <Badge tone={ok ? "good" : "bad"} icon={ok ? CircleCheck : CircleAlert}>
      {ok ? "Answering" : "Not answering"}
    </Badge>
  );
}
