"use client";

import { Compass, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { formatError } from "@/lib/network/errors";
import { Button, buttonClass } from "./button";
import { paths } from "./routing/paths";
import { EmptyState } from "./states";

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
