import { useQuery } from "@tanstack/react-query";
import { ChevronsUpDown, Download, Lock, LogOut, Wallet } from "lucide-react";
import type { Address } from "viem";
import { useAccount } from "wagmi";
import { shortenHash } from "@/components/ui/copy";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { readPrimaryName } from "@/lib/network/ens/names";
import { useNetwork } from "../state/network-context";
import { useVault } from "../state/vault-context";
import { exportBuiltInKey } from "./built-in-key";
import { BUILT_IN_WALLET_ID } from "./built-in-wallet";
import { useDisconnectAll } from "./use-wallet";
import { useWalletModal } from "./use-wallet-modal";

export function WalletButton({ address }: { address: Address }) {
  const { network } = useNetwork();
  const { keyring, lock } = useVault();
  const { connector } = useAccount();
  const disconnect = useDisconnectAll();
  const { open, modal } = useWalletModal();
  const primary = useQuery({
    queryKey: ["primary-name", address],
    queryFn: async () => (await readPrimaryName(network, address)) ?? null,
  });
  const label = primary.data ?? shortenHash(address);
  const trigger = (
    <button
      type="button"
      aria-label={`Wallet ${label}`}
      className="flex h-9 w-full items-center gap-2.5 rounded-lg px-2.5 text-left hover:bg-wash"
    >
      <Wallet aria-hidden className="size-4 shrink-0 text-muted" />
      <span className="flex-1 truncate text-[13px]">{label}</span>
      <ChevronsUpDown aria-hidden className="size-3.5 text-muted" />
    </button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        <MenuItem icon={<Wallet />} label="Balance and address" onSelect={open} />
        {connector?.id === BUILT_IN_WALLET_ID && (
          <MenuItem icon={<Download />} label="Export this wallet" onSelect={exportBuiltInKey} />
        )}
        <MenuSeparator />
        {keyring && <MenuItem icon={<Lock />} label="Lock" onSelect={lock} />}
        <MenuItem icon={<LogOut />} label="Disconnect" onSelect={disconnect} />
      </Menu>
      {modal}
    </>
  );
}
