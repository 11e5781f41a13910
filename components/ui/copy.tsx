import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./button";

export const shortenHash = (hash: string): string =>
  hash.length > 16 ? `${hash.slice(0, 8)}…${hash.slice(-6)}` : hash;

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // The browser may deny the clipboard, and plain HTTP to another machine has none.
      return void window.prompt(`Copy the ${what}`, text);
    }
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return (
    <IconButton
      size="small"
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : `Copy the ${what}`}
      onClick={copy}
    />
  );
}

export function CopyableHash({ value, what }: { value: string; what: string }) {
  return (
    <span className="inline-flex items-center gap-1">
      <span title={value} className="font-mono text-xs">
        {shortenHash(value)}
      </span>
      <CopyButton text={value} what={what} />
    </span>
  );
}

export function CopyableSnippet({ text, what }: { text: string; what: string }) {
  return (
    <div className="flex items-start gap-2 rounded-lg border bg-panel py-2 pr-2 pl-3 text-left">
      <code className="min-w-0 flex-1 whitespace-pre-wrap break-all font-mono text-xs leading-6">{text}</code>
      <CopyButton text={text} what={what} />
    </div>
  );
}
