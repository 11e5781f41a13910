import { fetchAgentList } from "@/lib/client/identity/agent-list-remote";
import type { ReadAgentList } from "@/lib/client/identity/keyring";

/** Fetches the wallet's agent list from the console that serves this page. */
export const readAgentList: ReadAgentList = ({ seed }) => fetchAgentList(window.location.origin, seed);
