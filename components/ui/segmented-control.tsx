import clsx from "clsx";

type Props<T> = {
  options: readonly T[];
  value: T;
  getLabel?(option: T): string;
  onChange(value: NoInfer<T>): void;
};

export function SegmentedControl<T extends string>(props: Props<T>) {
  const { options, value, getLabel = String, onChange } = props;
  return (
    <div className="flex shrink-0 gap-0.5 rounded-lg bg-wash p-0.5">
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
          className={clsx(
            "h-7 rounded-md px-2.5 font-medium text-[13px]",
            option === value ? "bg-raised shadow-xs ring-1 ring-line-strong" : "text-muted hover:text-ink",
          )}
        >
          {getLabel(option)}
        </button>
      ))}
    </div>
  );
}
