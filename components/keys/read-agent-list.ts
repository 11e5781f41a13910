import { fetchAgentList } from "@/lib/client/keys/agent-list-remote";
import type { ReadAgentList } from "@/lib/client/keys/keyring";

/** Fetches the wallet's agent list from the console that serves this page. */
export const readAgentList: ReadAgentList = ({ seed }) => fetchAgentList(window.location.origin, seed);
