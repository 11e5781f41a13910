import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import {
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
} from "react";

export type VirtualListHandle = {
  /** `part` is a CSS selector. Its first match in the row is centred, however tall the row is. */
  scrollToRow(index: number, options?: { align?: "start" | "center"; part?: string }): void;
  scrollToEnd(): void;
};

/** A row counts as visible only once it is 24 px inside the scroll area. */
const IN_VIEW_MARGIN = "-24px 0px";
/** Rows are measured and formatted after they mount, so centring repeats for this many frames. */
const SETTLING_FRAMES = 20;

type Props<T> = {
  label: string;
  items: T[];
  getKey(item: T): string;
  rowHeight: number;
  /** Starts at the end and follows new rows, as a chat does. */
  fromEnd?: boolean;
  /** Shown above the rows, and scrolls with them. */
  header?: ReactNode;
  /** Called while the last row is in view, or nearly. */
  onEnd?(): void;
  /** Called with the keys of the visible rows, without the overscan, whenever they change. */
  onInView?(keys: string[]): void;
  /** Lets a keyboard scroll a list whose rows have nothing to focus. */
  focusable?: boolean;
  ref?: Ref<VirtualListHandle>;
  children(item: T, index: number): ReactNode;
};

export const getId = <T extends { id: string }>({ id }: T): string => id;

/** A scrolling list that renders only the rows in view. `rowHeight` is a guess; rows are measured. */
export function VirtualList<T>({ label, items, getKey, rowHeight, ref, children, ...options }: Props<T>) {
  const { fromEnd = false, header, onEnd, onInView, focusable } = options;
  const scroller = useRef<HTMLDivElement>(null);
  const list = useRef<HTMLUListElement>(null);
  const scrollMargin = header ? (list.current?.offsetTop ?? 0) : 0;
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => getKey(items[index] as T), [items, getKey]),
    estimateSize: () => rowHeight,
    overscan: 8,
    scrollMargin,
    paddingStart: header ? 0 : 8,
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

  const renderedKeys = onInView && rows.map(({ key }) => key).join(" ");
  const reportInView = useEffectEvent((inView: Set<Element>) =>
    onInView?.([...inView].map((row) => row.getAttribute("data-key") ?? "")),
  );
  useEffect(() => {
    if (renderedKeys === undefined) return;
    const inView = new Set<Element>();
    const observer = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
        reportInView(inView);
      },
      { root: scroller.current, rootMargin: IN_VIEW_MARGIN },
    );
    for (const row of list.current?.children ?? []) observer.observe(row);
    return () => observer.disconnect();
  }, [renderedKeys]);

  const centringFrame = useRef(0);
  useImperativeHandle(ref, () => {
    function centre(selector: string, framesLeft: number): void {
      const [view, part] = [scroller.current, list.current?.querySelector(selector)];
      if (view && part) {
        const middle = view.getBoundingClientRect().top + view.clientHeight / 2;
        virtualizer.scrollToOffset(view.scrollTop + part.getBoundingClientRect().top - middle);
      }
      if (view && framesLeft > 0)
        centringFrame.current = requestAnimationFrame(() => centre(selector, framesLeft - 1));
    }
    return {
      scrollToRow(index, { align = "center", part } = {}) {
        cancelAnimationFrame(centringFrame.current);
        virtualizer.scrollToIndex(index, { align });
        if (part) centre(`[data-index="${index}"] ${part}`, SETTLING_FRAMES);
      },
      scrollToEnd() {
        cancelAnimationFrame(centringFrame.current);
        virtualizer.scrollToEnd();
      },
    };
  }, [virtualizer]);

  return (
    <div
      ref={scroller}
      tabIndex={focusable ? 0 : undefined}
      className="relative flex min-h-0 flex-1 flex-col overflow-y-auto -outline-offset-2 [overflow-anchor:none]"
    >
      {header}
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
            data-key={key}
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
