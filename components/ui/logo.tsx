import { Loading } from "./states";

export function Logo() {
  return (
    <span className="flex items-center gap-2 font-semibold tracking-tight">
      <svg aria-hidden="true" viewBox="0 0 32 32" className="size-6">
        <rect width="32" height="32" rx="8" className="fill-accent" />
        <path
          d="M9 15l15-6.5M9 19.5l12-4M9 24l8-1.5"
          strokeWidth="3"
          strokeLinecap="round"
          className="stroke-on-accent"
        />
      </svg>
      Hermes Console
    </span>
  );
}

export function Splash() {
  return (
    <Loading what="Hermes Console" className="grid h-dvh place-items-center bg-panel">
      <div className="motion-safe:animate-pulse">
        <Logo />
      </div>
    </Loading>
  );
}
