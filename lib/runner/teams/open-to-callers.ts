import { forwardsBothWays } from "@/lib/protocol/policy";
import type { AdmissionRules } from "../consent/rules";

export const isOpenToCallers = ({ policy, consentOf }: AdmissionRules, biome: string): boolean =>
  forwardsBothWays(policy, biome) && consentOf(biome) === "accepted";
