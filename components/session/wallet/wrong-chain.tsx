import { useAccount, useSwitchChain } from "wagmi";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { formatError, isUserRejection } from "@/lib/network/errors";
import { useNetwork } from "../state/network-context";

export function useIsOnConsoleChain(): boolean {
  return useAccount().chainId === useNetwork().descriptor.chainId;
}

export function WrongChainNotice({ className }: { className?: string }) {
  const { chainId, name } = useNetwork().descriptor;
  const { switchChain, error } = useSwitchChain();
  if (useIsOnConsoleChain()) return null;
  const action = (
    <Button size="small" onClick={() => switchChain({ chainId })}>
      Switch to {name}
    </Button>
  );
  return (
    <Notice tone="warn" action={action} className={className}>
      Your wallet is on another network. {error && !isUserRejection(error) && formatError(error)}
    </Notice>
  );
}
