"use client";

import dynamic from "next/dynamic";
import { Splash } from "./splash";

/** Keys and wallets exist only in the browser, so nothing below this is rendered on the server. */
export const Dashboard = dynamic(async () => (await import("./providers")).Providers, {
  ssr: false,
  loading: Splash,
});
