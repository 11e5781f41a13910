import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";

/** One row of the Overview's "Needs you" list. */
export type AttentionItem = { tone: Tone; icon: LucideIcon; text: string; action: ReactNode };

export const attentionItem = (
  tone: Tone,
  icon: LucideIcon,
  text: string,
  action: ReactNode,
): AttentionItem => ({
  tone,
  icon,
  text,
  action,
});

export const actionLink = (href: string, label: string) => (
  <ButtonLink href={href} size="small">
    {label}
  </ButtonLink>
);
