import { forwardsBothWays } from "@/lib/protocol/policy";
import type { AdmissionRules } from "../consent/rules";

export const isOpenToCallers = ({ policy, consentOf }: AdmissionRules, biome: string): boolean =>
  forwardsBothWays(policy, biome) && consentOf(biome) === "accepted";

export const CLOSED_REASON = "The team is no longer open to outside callers.";
