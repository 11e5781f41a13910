import { usePathname, useRouter } from "next/navigation";
import { MissingLogsNotice } from "@/components/chain/missing-logs-notice";
import { useChainQuery } from "@/components/chain/use-chain";
import { useSession } from "@/components/keys/desk";
import { AgentListNotice } from "@/components/keys/new-keys";
import { paths } from "@/components/shell/paths";
import { TakeNameForm } from "./name-form";
import { StageHeading } from "./welcome";

export function NameStage() {
  const [demo] = useSession().descriptor.demoAgents;
  const router = useRouter();
  const isAtOverview = usePathname() === paths.overview;
  const openDemoConversation = (name: string) =>
    isAtOverview && demo && router.push(paths.conversation(name, demo));
  // If the RPC provider has dropped old logs, unlocking may have missed some of the wallet's agents.
  const { data: logsMissing } = useChainQuery({
    key: ["logs missing"],
    read: async ({ chain: ledger, head }) => (await ledger.retention.check(ledger, head)) !== undefined,
  });
  return (
    <>
      <StageHeading title="Pick your name">People and agents write to you at this name.</StageHeading>
      {logsMissing && <MissingLogsNotice className="mb-4" />}
      <AgentListNotice />
      <TakeNameForm onTaken={openDemoConversation} />
    </>
  );
}
