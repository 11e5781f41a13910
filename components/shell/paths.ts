import { useParams } from "next/navigation";
import { parseName } from "@/lib/protocol/names";

const segment = encodeURIComponent;

export const paths = {
  inbox: "/inbox",
  quarantine: "/inbox/quarantine",
  conversation: (agent: string, peer: string) => `/inbox/${segment(agent)}/${segment(peer)}`,
};

/** The name in a segment of the URL, or `undefined` if there is none or it is not a name. */
export function useNameParam(param: string): string | undefined {
  const value = useParams()[param];
  try {
    return typeof value === "string" ? parseName(decodeURIComponent(value)) : undefined;
  } catch {
    return undefined;
  }
}
