"use client";

import { Compass, TriangleAlert } from "lucide-react";
import { formatError } from "@/lib/network/errors";
import { Button, ButtonLink } from "./button";
import { paths } from "./routing/paths";
import { EmptyState } from "./states";

export function NotFound({ reason = "Nothing is at this address." }: { reason?: string }) {
  const action = <ButtonLink href={paths.inbox}>Go to the inbox</ButtonLink>;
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
