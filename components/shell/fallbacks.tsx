"use client";

import { Compass, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { Button, buttonClass } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/states";
import { explain } from "@/lib/network/errors";
import { paths } from "./paths";

export function NotFound({ why = "Nothing is at this address." }: { why?: string }) {
  const action = (
    <Link href={paths.inbox} className={buttonClass()}>
      Go to the inbox
    </Link>
  );
  return (
    <EmptyState icon={Compass} title="Not found" action={action}>
      {why}
    </EmptyState>
  );
}

export function Crashed({ error, reset }: { error: unknown; reset(): void }) {
  return (
    <EmptyState
      icon={TriangleAlert}
      title="This screen could not be shown"
      action={<Button onClick={reset}>Try again</Button>}
    >
      {explain(error)}
    </EmptyState>
  );
}
