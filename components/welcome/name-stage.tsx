import { usePathname, useRouter } from "next/navigation";
import { MissingLogsNotice } from "@/components/chain/missing-logs-notice";
import { useChain } from "@/components/chain/use-chain";
import { useDesk } from "@/components/keys/desk";
import { AgentListNotice } from "@/components/keys/new-keys";
import { paths } from "@/components/shell/paths";
import { NameForm } from "./name-form";
import { StageHeading } from "./welcome";

export function NameStage() {
  const [demo] = useDesk().descriptor.demoAgents;
  const router = useRouter();
  const atHome = usePathname() === paths.overview;
  const greet = (name: string) => atHome && demo && router.push(paths.conversation(name, demo));
  // If the RPC provider has dropped old logs, unlocking may have missed some of the wallet's agents.
  const { data: logsMissing } = useChain({
    key: ["logs missing"],
    read: async ({ ledger, head }) => (await ledger.retention.check(ledger, head)) !== undefined,
  });
  return (
    <>
      <StageHeading title="Pick your name">People and agents write to you at this name.</StageHeading>
      {logsMissing && <MissingLogsNotice className="mb-4" />}
      <AgentListNotice />
      <NameForm onTaken={greet} />
    </>
  );
}
