import { useState } from "react";

const MAX_MEMBERS = 200;

/** A collapsible JSON tree. A branch is rendered only while it is open. */
export function JsonTree({ name, value }: { name: string; value: unknown }) {
  const [open, setOpen] = useState(false);
  if (value === null || typeof value !== "object") {
    return (
      <div className="wrap-anywhere font-mono text-xs leading-5">
        <span className="text-muted">{name}: </span>
        {JSON.stringify(value)}
      </div>
    );
  }
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return (
    <details className="font-mono text-xs leading-5" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="wrap-anywhere rounded text-muted">
        {name} {Array.isArray(value) ? `[${members.length}]` : `{${members.length}}`}
      </summary>
      {open && (
        <div className="ml-1 border-line-strong border-l pl-3">
          {members.slice(0, MAX_MEMBERS).map(([key, member]) => (
            <JsonTree key={key} name={key} value={member} />
          ))}
          {members.length > MAX_MEMBERS && (
            <p className="text-muted">and {members.length - MAX_MEMBERS} more</p>
          )}
        </div>
      )}
    </details>
  );
}
