"use client";

import { Compass, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { Button, buttonClass } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/states";
import { formatError } from "@/lib/network/errors";
import { paths } from "./paths";

export function NotFound({ reason = "Nothing is at this address." }: { reason?: string }) {
  const action = (
    <Link href={paths.inbox} className={buttonClass()}>
      Go to the inbox
    </Link>
  );
  return (
    <EmptyState icon={Compass} title="Not found" action={action}>
      {reason}
    </EmptyState>
  );
}

export function ErrorFallback({ error, reset }: { error: unknown; reset(): void }) {
  return (
    <EmptyState
      icon={TriangleAlert}
      title="This screen could not be shown"
      action={<Button onClick={reset}>Try again</Button>}
    >
      {formatError(error)}
    </EmptyState>
  );
}
