import { createRequiredContext } from "@/components/ui/hooks/required-context";
import type { ConsoleConnection } from "@/lib/client/chain/connection";

export const [NetworkContext, useNetwork] =
  createRequiredContext<Pick<ConsoleConnection, "descriptor" | "network">>("The network");
