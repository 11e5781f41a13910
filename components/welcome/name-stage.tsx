import { usePathname, useRouter } from "next/navigation";
import { useChainQuery } from "@/components/session/hooks/use-chain-query";
import { AgentListNotice } from "@/components/session/keys/new-keys";
import { MissingLogsNotice } from "@/components/session/mail/provider-notices";
import { useSession } from "@/components/session/unlocked-session";
import { paths } from "@/components/ui/routing/paths";
import { TakeNameForm } from "./name-form";
import { StageHeading } from "./welcome-frame";

export function NameStage() {
  const [demo] = useSession().descriptor.demoAgents;
  const router = useRouter();
  const isAtOverview = usePathname() === paths.overview;
  const openDemoConversation = (name: string) =>
    isAtOverview && demo && router.push(paths.conversation(name, demo));
  // If the RPC provider has dropped old logs, unlocking may have missed some of the wallet's agents.
  const { data: logsMissing } = useChainQuery({
    key: ["logs missing"],
    read: async ({ chain, head }) => (await chain.retention.check(chain, head)) !== undefined,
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
