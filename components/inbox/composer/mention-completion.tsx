import clsx from "clsx";
import { type KeyboardEvent, type SyntheticEvent, useId, useState } from "react";
import { Avatar } from "@/components/ui/avatar";

const MAX_SUGGESTIONS = 6;
const TYPED_MENTION = /(?<=^|[\s(])@([^\s@]{0,80})$/u;

/** Completes `@` with one of `names`. It returns the text box's props, and the list to show above it. */
export function useMentionCompletion(text: string, setText: (text: string) => void, names: string[]) {
  const id = useId();
  const [caret, setCaret] = useState<{ at: number; input: HTMLTextAreaElement }>();
  const [choice, setChoice] = useState({ text, index: 0, dismissed: false });
  const { index, dismissed } = choice.text === text ? choice : { index: 0, dismissed: false };
  const typed = caret && TYPED_MENTION.exec(text.slice(Math.max(0, caret.at - 90), caret.at))?.[1];
  const wanted = typed?.toLowerCase();
  const suggestions =
    wanted === undefined || dismissed || names.includes(wanted)
      ? []
      : [
          ...new Set([
            ...names.filter((name) => name.startsWith(wanted)),
            ...names.filter((name) => name.includes(wanted)),
          ]),
        ].slice(0, MAX_SUGGESTIONS);

  function complete(name: string | undefined): void {
    if (!caret || typed === undefined || !name) return;
    // Editing the element first puts its caret after the name, where React then leaves it.
    caret.input.setRangeText(`${name} `, caret.at - typed.length, caret.at, "end");
    setText(caret.input.value);
    setCaret(undefined);
  }

  /** Returns whether the list has used the key. */
  function handleKey(event: KeyboardEvent): boolean {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (suggestions.length === 0 || event.shiftKey) return false;
    if (step) setChoice({ text, index: (index + step + suggestions.length) % suggestions.length, dismissed });
    else if (event.key === "Escape") setChoice({ text, index, dismissed: true });
    else if (event.key === "Enter" || event.key === "Tab") complete(suggestions[index]);
    else return false;
    event.preventDefault();
    return true;
  }

  const trackCaret = ({ currentTarget: input }: SyntheticEvent<HTMLTextAreaElement>) =>
    setCaret({ at: input.selectionStart, input });
  const list = suggestions.length > 0 && (
    <div
      id={id}
      role="listbox"
      aria-label="Names"
      className="absolute bottom-full left-0 z-10 mb-1.5 w-72 max-w-full rounded-xl border bg-raised p-1 shadow-float"
    >
      {suggestions.map((name, each) => (
        <div
          key={name}
          id={`${id}-${each}`}
          role="option"
          tabIndex={-1}
          aria-selected={each === index}
          className={clsx(
            "flex h-8 pointer-coarse:h-11 cursor-pointer items-center gap-2 rounded-lg px-2 hover:bg-wash",
            each === index && "bg-wash",
          )}
          onMouseDown={(event) => {
            // The text box keeps the focus.
            event.preventDefault();
            complete(name);
          }}
        >
          <Avatar name={name === "all" ? "@" : name} size="small" />
          <span className="truncate">{name}</span>
          {name === "all" && <span className="text-muted text-xs">Every member</span>}
        </div>
      ))}
    </div>
  );
  const inputProps = {
    onSelect: trackCaret,
    onInput: trackCaret,
    onBlur: () => setCaret(undefined),
    "aria-autocomplete": "list" as const,
    ...(list && { "aria-controls": id, "aria-activedescendant": `${id}-${index}` }),
  };
  return { list, inputProps, handleKey };
}
