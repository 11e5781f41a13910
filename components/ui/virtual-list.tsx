import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import {
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
} from "react";

export type VirtualListHandle = { show(index: number): void; showEnd(): void };

type Props<T> = {
  label: string;
  items: T[];
  keyOf(item: T): string;
  rowHeight: number;
  /** Starts at the end and follows new rows, as a chat does. */
  fromEnd?: boolean;
  /** What scrolls away above the rows. */
  lead?: ReactNode;
  /** Called while the last row is in view, or nearly. */
  onEnd?(): void;
  /** For rows with nothing to focus, which a keyboard could not scroll otherwise. */
  focusable?: boolean;
  className?: string;
  ref?: Ref<VirtualListHandle>;
  children(item: T, index: number): ReactNode;
};

/** A scrolling list that renders only the rows in view. `rowHeight` is a guess; rows are measured. */
export function VirtualList<T>({
  label,
  items,
  keyOf,
  rowHeight,
  fromEnd = false,
  lead,
  onEnd,
  focusable,
  className,
  ref,
  children,
}: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLUListElement>(null);
  const scrollMargin = lead ? (list.current?.offsetTop ?? 0) : 0;
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => keyOf(items[index] as T), [items, keyOf]),
    estimateSize: () => rowHeight,
    overscan: 8,
    scrollMargin,
    paddingStart: lead ? 0 : 8,
    paddingEnd: 8,
    useFlushSync: false,
    ...(fromEnd && { anchorTo: "end", followOnAppend: true, scrollEndThreshold: 120 }),
  });
  const rows = virtualizer.getVirtualItems();
  const atEnd = rows.at(-1)?.index === items.length - 1;
  useEffect(() => {
    if (atEnd) onEnd?.();
  }, [atEnd, onEnd]);
  useLayoutEffect(() => {
    if (fromEnd) virtualizer.scrollToEnd();
  }, [fromEnd, virtualizer]);
  useImperativeHandle(
    ref,
    () => ({
      show: (index) => virtualizer.scrollToIndex(index, { align: "center" }),
      showEnd: () => virtualizer.scrollToEnd(),
    }),
    [virtualizer],
  );

  return (
    <div
      ref={scroller}
      tabIndex={focusable ? 0 : undefined}
      className={clsx(
        "relative flex min-h-0 flex-1 flex-col overflow-y-auto -outline-offset-2 [overflow-anchor:none]",
        className,
      )}
    >
      {lead}
      <ul
        ref={list}
        aria-label={label}
        className={clsx("relative shrink-0", fromEnd && "mt-auto")}
        style={{ height: virtualizer.getTotalSize() }}
      >
        {rows.map(({ key, index, start }) => (
          <li
            key={key}
            ref={virtualizer.measureElement}
            data-index={index}
            aria-setsize={items.length}
            aria-posinset={index + 1}
            className="absolute inset-x-0"
            style={{ top: start - scrollMargin }}
          >
            {children(items[index] as T, index)}
          </li>
        ))}
      </ul>
    </div>
  );
}
