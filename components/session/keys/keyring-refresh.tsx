import { useAgentListSync, useKeyRefresh } from "./use-key-refresh";

/** Keeps the keyring up to date, whichever screen is shown. */
export function KeyringRefresh() {
  useKeyRefresh();
  useAgentListSync();
  return null;
}
