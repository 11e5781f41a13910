import clsx from "clsx";
import { ChevronDown, CircleAlert } from "lucide-react";
import { type ComponentProps, type ElementType, type ReactNode, useId } from "react";

export const inputClass =
  "w-full rounded-lg border border-line-strong bg-raised px-3 text-base outline-offset-[-1px] placeholder:text-muted disabled:opacity-60 aria-invalid:border-bad sm:text-sm";

type LabelProps = { label: string; hint?: ReactNode; error?: string };
type ControlProps = { id: string; "aria-describedby": string; "aria-invalid": boolean };

type FieldProps<Tag extends ElementType> = LabelProps &
  Omit<ComponentProps<Tag>, "onChange"> & { onChange?(value: string): void };

function Field({ label, hint, error, children }: LabelProps & { children(props: ControlProps): ReactNode }) {
  const id = useId();
  return (
    <div className="min-w-0 space-y-1.5">
      <label htmlFor={id} className="block font-medium">
        {label}
      </label>
      {children({ id, "aria-describedby": `${id}-note`, "aria-invalid": error !== undefined })}
      <div id={`${id}-note`} aria-live="polite" className="wrap-anywhere text-[13px] text-muted empty:hidden">
        {error === undefined ? (
          hint
        ) : (
          <span role="alert" className="flex gap-1.5 text-bad">
            <CircleAlert aria-hidden className="mt-0.5 size-3.5 shrink-0" />
            {error}
          </span>
        )}
      </div>
    </div>
  );
}

const NO_CORRECTIONS = { autoComplete: "off", autoCapitalize: "none", autoCorrect: "off", spellCheck: false };

/** Autocorrect and autocomplete are off, because most of these fields take names or tags. */
export function TextField({ label, hint, error, onChange, ...rest }: FieldProps<"input">) {
  const input = { ...NO_CORRECTIONS, ...rest, className: clsx(inputClass, "h-10", rest.className) };
  return (
    <Field {...{ label, hint, error }}>
      {(props) => <input {...props} {...input} onChange={({ target }) => onChange?.(target.value)} />}
    </Field>
  );
}

export function TextArea({ label, hint, error, onChange, ...rest }: FieldProps<"textarea">) {
  const textarea = { rows: 3, ...rest, className: clsx(inputClass, "block py-2", rest.className) };
  return (
    <Field {...{ label, hint, error }}>
      {(props) => <textarea {...props} {...textarea} onChange={({ target }) => onChange?.(target.value)} />}
    </Field>
  );
}

function Select({ className, ...props }: ComponentProps<"select">) {
  return (
    <span className="relative flex items-center">
      <select {...props} className={clsx(inputClass, "appearance-none truncate pr-8", className)} />
      <ChevronDown aria-hidden className="pointer-events-none absolute right-2.5 size-4 text-muted" />
    </span>
  );
}

type SelectFieldProps = FieldProps<"select"> & { options: string[] };

export function SelectField({ label, hint, options, onChange, ...rest }: SelectFieldProps) {
  return (
    <Field {...{ label, hint }}>
      {(props) => (
        <Select {...props} {...rest} className="h-10" onChange={({ target }) => onChange?.(target.value)}>
          {options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </Select>
      )}
    </Field>
  );
}

type FilterSelectProps = {
  label: string;
  /** The label of the option that clears the filter. */
  allLabel: string;
  options: [value: string, label: string][];
  value: string | undefined;
  onChange(value: string | undefined): void;
};

export function FilterSelect({ label, allLabel, options, value = "", onChange }: FilterSelectProps) {
  return (
    <div className="min-w-0 flex-1 basis-32 sm:w-44 sm:flex-none sm:basis-auto">
      <Select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.target.value || undefined)}
        className="h-8"
      >
        {[["", allLabel], ...options].map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </Select>
    </div>
  );
}

type CheckboxProps = {
  label: string;
  hint?: string;
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): void;
};

export function Checkbox({ label, hint, onChange, ...rest }: CheckboxProps) {
  return (
    <label className="flex cursor-pointer gap-2.5">
      <input
        type="checkbox"
        className="mt-0.5 size-4 shrink-0"
        onChange={(event) => onChange(event.target.checked)}
        {...rest}
      />
      <span>
        {label}
        {hint && <span className="block text-[13px] text-muted">{hint}</span>}
      </span>
    </label>
  );
}
