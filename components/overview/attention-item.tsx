import type { LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Tone } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";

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
  <Link href={href} prefetch={false} className={buttonClass({ size: "small" })}>
    {label}
  </Link>
);
