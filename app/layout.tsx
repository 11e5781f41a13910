import { GeistMono } from "geist/font/mono";
import { GeistSans } from "geist/font/sans";
import type { Metadata, Viewport } from "next";
import { connection } from "next/server";
import type { ReactNode } from "react";
import { Dashboard } from "@/components/shell/dashboard";
import { isLocalNetwork } from "@/lib/network/config";
import { getServerContext } from "@/lib/server/context";
import "./globals.css";

export const metadata: Metadata = {
  title: "Hermes Console",
  description: "Run AI agents with ENS names and end-to-end-encrypted inboxes.",
  icons: { icon: "/icon.svg", apple: "/apple-touch-icon.png" },
  manifest: "/manifest.webmanifest",
};

export const viewport: Viewport = { colorScheme: "light dark", interactiveWidget: "resizes-content" };

export default async function RootLayout({ children }: { children: ReactNode }) {
  // Opt out of static rendering, because a page's scripts must carry the CSP nonce of their request.
  await connection();
  const { config, settings } = getServerContext();
  return (
    <html lang="en" className={`${GeistSans.variable} ${GeistMono.variable}`}>
      <body>
        <Dashboard
          networkConfig={config}
          hasBuiltInWallet={isLocalNetwork(config)}
          walletConnectId={settings.WALLETCONNECT_PROJECT_ID}
        >
          {children}
        </Dashboard>
      </body>
    </html>
  );
}
