import type { ReactNode } from "react";

type Props = {
  label: string;
  /** An empty string heads a column of action buttons. */
  columns: string[];
  children: ReactNode;
};

export function Table({ label, columns, children }: Props) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: keyboard users must be able to scroll the table
    <div tabIndex={0} className="relative overflow-x-auto rounded-xl border">
      <table
        aria-label={label}
        className="w-full text-left [&_tbody_tr]:border-t [&_td]:h-12 [&_td]:px-2 sm:[&_td]:px-3 [&_td]:py-1.5 [&_th]:px-2 sm:[&_th]:px-3"
      >
        <thead className="bg-panel text-muted text-xs">
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col" className="h-9 py-1 font-medium">
                {column || <span className="sr-only">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** A bordered list, for rows that are not a grid of values. */
export function RowList({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ul
      aria-label={label}
      className="divide-y rounded-xl border *:flex *:min-h-13 *:flex-wrap *:items-center *:gap-x-3 *:gap-y-2 *:px-3.5 *:py-2.5"
    >
      {children}
    </ul>
  );
}
