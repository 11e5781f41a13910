// In a file of its own, so that it is loaded only where it is set up, and without the rest of RainbowKit's wallets.
export { walletConnectWallet } from "@rainbow-me/rainbowkit/wallets";
