"use client";

import dynamic from "next/dynamic";
import type { ComponentProps } from "react";
import { Splash } from "@/components/ui/logo";
import { ClientRoutes } from "./client-routes";

/** Keys and wallets exist only in the browser, so nothing below this is rendered on the server. */
const AppProviders = dynamic(async () => (await import("./providers")).AppProviders, {
  ssr: false,
  loading: Splash,
});

export function Dashboard({ children, ...setup }: ComponentProps<typeof AppProviders>) {
  return (
    <AppProviders {...setup}>
      <ClientRoutes>{children}</ClientRoutes>
    </AppProviders>
  );
}
