import type { ReactNode } from "react";
import { CopyableHash } from "./copy";

export function DetailList({ children }: { children: ReactNode }) {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] items-center gap-x-6 gap-y-1 text-[13px]">
      {children}
    </dl>
  );
}

export function HashItem({ name, value, what }: { name: string; value: string; what: string }) {
  return (
    <DetailItem name={name}>
      <CopyableHash value={value} what={what} />
    </DetailItem>
  );
}

export function DetailItem({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <dt className="text-muted">{name}</dt>
      <dd className="wrap-anywhere flex min-h-6 items-center">{children}</dd>
    </>
  );
}
