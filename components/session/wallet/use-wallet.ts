import { useMemo } from "react";
import { useAccount, useConfig } from "wagmi";
import { disconnect, getConnections } from "wagmi/actions";
import type { Signer } from "@/lib/network/rpc/signer";
import { useNetwork } from "../state/network-context";
import { createWagmiSigner } from "./wallet-signer";

export function useConnectedWallet(): Signer | undefined {
  const config = useConfig();
  const { network } = useNetwork();
  const { address, connector, status } = useAccount();
  const ready = status === "connected" && connector !== undefined;
  return useMemo(
    () => (ready && address ? createWagmiSigner(config, network, address) : undefined),
    [ready, config, network, address],
  );
}

/** Disconnects every wallet, because wagmi would otherwise fall back to its next connection. */
export function useDisconnectAll(): () => Promise<void> {
  const config = useConfig();
  return async () => {
    for (const { connector } of getConnections(config).reverse()) await disconnect(config, { connector });
  };
}
