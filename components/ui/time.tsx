import { useState, useSyncExternalStore } from "react";
import { useInterval } from "./hooks/use-listeners";

const TICK_MS = 20_000;

function subscribe(tick: () => void): () => void {
  const timer = setInterval(tick, TICK_MS);
  return () => clearInterval(timer);
}

const relativeFormat = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const dateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function formatAgo(seconds: number): string {
  const minutes = Math.floor((Date.now() / 1000 - seconds) / 60);
  if (minutes < 1) return "now";
  if (minutes < 60) return relativeFormat.format(-minutes, "minute");
  if (minutes < 24 * 60) return relativeFormat.format(-Math.floor(minutes / 60), "hour");
  if (minutes < 14 * 24 * 60) return relativeFormat.format(-Math.floor(minutes / (24 * 60)), "day");
  return dateFormat.format(seconds * 1000);
}

export const formatExactTime = (seconds: number): string => dateTimeFormat.format(seconds * 1000);

export function RelativeTime({ seconds, className }: { seconds: number; className?: string }) {
  const text = useSyncExternalStore(subscribe, () => formatAgo(seconds));
  const date = new Date(seconds * 1000);
  return (
    <time dateTime={date.toISOString()} title={formatExactTime(seconds)} className={className}>
      {text}
    </time>
  );
}

/** The current time in milliseconds. It updates twice a second while `running` is true. */
export function useNow(running: boolean): number {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), running && 500);
  return now;
}
