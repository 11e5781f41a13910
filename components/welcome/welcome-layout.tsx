import type { ReactNode } from "react";
import type { Address } from "viem";
import { WalletButton } from "@/components/session/wallet/wallet-button";
import { WrongChainNotice } from "@/components/session/wallet/wrong-chain";
import { WelcomeFrame, type WelcomeStage } from "./welcome-frame";

type Props = { stage: WelcomeStage; wallet?: Address; children: ReactNode };

export function WelcomeLayout({ stage, wallet, children }: Props) {
  return (
    <WelcomeFrame stage={stage} walletButton={wallet && <WalletButton address={wallet} />}>
      {wallet && <WrongChainNotice />}
      {children}
    </WelcomeFrame>
  );
}
