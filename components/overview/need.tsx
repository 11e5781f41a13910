import type { LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Tone } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";

/** One row of the Overview's "Needs you" list. */
export type Need = { tone: Tone; icon: LucideIcon; text: string; action: ReactNode };

export const need = (tone: Tone, icon: LucideIcon, text: string, action: ReactNode): Need => ({
  tone,
  icon,
  text,
  action,
});

export const link = (href: string, label: string) => (
  <Link href={href} prefetch={false} className={buttonClass({ size: "small" })}>
    {label}
  </Link>
);
