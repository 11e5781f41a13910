import { useAccount, useSwitchChain } from "wagmi";
import { useNetwork } from "@/components/shell/network-context";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { explain, isDeclined } from "@/lib/network/errors";

export function useOnOurChain(): boolean {
  return useAccount().chainId === useNetwork().descriptor.chainId;
}

export function WrongChainNotice({ className }: { className?: string }) {
  const { chainId, name } = useNetwork().descriptor;
  const { switchChain, error } = useSwitchChain();
  if (useOnOurChain()) return null;
  const action = (
    <Button size="small" onClick={() => switchChain({ chainId })}>
      Switch to {name}
    </Button>
  );
  return (
    <Notice tone="warn" action={action} className={className}>
      Your wallet is on another network. {error && !isDeclined(error) && explain(error)}
    </Notice>
  );
}
