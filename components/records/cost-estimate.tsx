import { useQuery } from "@tanstack/react-query";
import { getGasPrice } from "viem/actions";
import { useNetwork } from "@/components/session/state/network-context";
import { estimateWriteGas, formatEth, type PlannedWrites } from "@/lib/client/records/costs";
import { isLocalNetwork } from "@/lib/network/config";

type Props = { work: PlannedWrites; className?: string };

/** Estimates the cost of `work` at the current gas price. Hidden on the local network, where gas is free. */
export function CostEstimate({ work, className = "text-right" }: Props) {
  const { network } = useNetwork();
  const enabled = !isLocalNetwork(network.config);
  const { data: price, isError } = useQuery({
    queryKey: ["gas-price"],
    queryFn: () => getGasPrice(network.client),
    refetchInterval: 30_000,
    staleTime: 15_000,
    enabled,
  });
  if (!enabled) return null;
  const fee = price !== undefined && `Costs about ${formatEth(price * estimateWriteGas(work), 2)}`;
  return (
    <p className={`min-h-[1lh] text-muted text-xs ${className}`}>
      {fee
        ? `${fee}${work.value ? `, plus ${formatEth(work.value)} for the agents’ gas` : ""}.`
        : isError && "The price of gas cannot be read."}
    </p>
  );
}
