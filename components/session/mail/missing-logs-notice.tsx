import { Notice } from "@/components/ui/notice";

export function MissingLogsNotice({ className }: { className?: string }) {
  return (
    <Notice tone="warn" className={className}>
      <strong className="font-medium">Older messages, biomes and agents may be missing.</strong> This
      console’s RPC provider has dropped old logs. Set{" "}
      <code className="whitespace-nowrap">HERMES_RPC_URL</code> to one that keeps them.
    </Notice>
  );
}
