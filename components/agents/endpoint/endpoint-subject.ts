import type { Identity } from "@/lib/client/agent";

/** An endpoint's name, and the agent that manages it: the one of that name, or a team's lead. */
export type EndpointSubject = { identity: Identity; name: string };

export const endpointDraftId = (form: string, { identity, name }: EndpointSubject): string =>
  name === identity.name ? form : `${form} ${name}`;
