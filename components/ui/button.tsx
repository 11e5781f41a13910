import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEvent } from "react";
import { Link } from "./routing/link";

const VARIANTS = {
  primary: "bg-accent text-on-accent hover:brightness-110",
  secondary: "border border-line-strong bg-raised hover:bg-wash",
  quiet: "text-muted hover:bg-wash hover:text-ink",
  danger: "border border-line-strong bg-raised text-bad hover:bg-bad-soft",
};

const SIZES = { small: "h-7 px-2.5 text-xs", medium: "h-8 px-3", large: "h-10 px-4" };

type ButtonStyle = { variant?: keyof typeof VARIANTS; size?: keyof typeof SIZES };

const BASE_CLASS =
  "inline-flex shrink-0 items-center justify-center rounded-lg transition disabled:pointer-events-none disabled:opacity-50";

export const buttonClass = ({ variant = "secondary", size = "medium" }: ButtonStyle = {}): string =>
  clsx(BASE_CLASS, "gap-1.5 whitespace-nowrap font-medium", VARIANTS[variant], SIZES[size]);

/** The second click of a double click, which may land on a button that replaced the first one. */
export const isRepeatClick = ({ detail }: MouseEvent): boolean => detail > 1;

/** For a button that removes its row: the second click of a double click would hit the next row. */
export const ignoreRepeatClicks = (action: () => void) => (event: MouseEvent) =>
  isRepeatClick(event) || action();

export type ButtonProps = ComponentProps<"button"> & ButtonStyle & { icon?: LucideIcon };

export function Button({ variant, size, icon: Icon, className, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={clsx(buttonClass({ variant, size }), className)} {...rest}>
      {Icon && <Icon aria-hidden className={size === "small" ? "size-3.5" : "size-4"} />}
      {children}
    </button>
  );
}

/** A link that does not prefetch its page, so that a long list costs no requests. */
export function AppLink(props: ComponentProps<typeof Link>) {
  return <Link prefetch={false} {...props} />;
}

/** A link that looks like a button. */
export function ButtonLink({ variant, size, className, ...link }: ComponentProps<typeof Link> & ButtonStyle) {
  return <AppLink className={clsx(buttonClass({ variant, size }), className)} {...link} />;
}

type IconButtonProps = Omit<ButtonProps, "children"> & { icon: LucideIcon; label: string };

export function IconButton({ variant = "quiet", size, icon: Icon, label, ...rest }: IconButtonProps) {
  const small = size === "small";
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      {...rest}
      className={clsx(BASE_CLASS, VARIANTS[variant], small ? "size-6" : "size-8", rest.className)}
    >
      <Icon aria-hidden className={small ? "size-3.5" : "size-4"} />
    </button>
  );
}
