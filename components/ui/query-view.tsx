import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { RetryButton } from "./action-button";
import { ErrorNotice } from "./notice";
import { Loading } from "./states";

type Props<T> = {
  query: Pick<UseQueryResult, "error"> & { data: T | undefined; refetch(): unknown };
  what: string;
  children?(data: T): ReactNode;
};

/** Shows a query's loading state, error or data. If a refetch fails, the old data stays visible. */
export function QueryView<T>({ query, what, children }: Props<T>) {
  if (query.data !== undefined) return children?.(query.data);
  if (query.error)
    return <ErrorNotice error={query.error} action={<RetryButton onRetry={query.refetch} />} />;
  return <Loading what={what} className="space-y-3" skeleton={["h-5 w-48", "h-40"]} />;
}
