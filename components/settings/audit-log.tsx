import { Ban, Download, ScrollText } from "lucide-react";
import { useAgentFilter } from "@/components/session/acting-as";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { loadNextPage, usePolledPages } from "@/components/session/hooks/use-polled-pages";
import { ActionButton } from "@/components/ui/action-button";
import { Badge } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { shortenHash } from "@/components/ui/copy";
import { FilterSelect } from "@/components/ui/field";
import { saveFile } from "@/components/ui/files";
import { useAction } from "@/components/ui/hooks/use-action";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { NameWithAvatar } from "@/components/ui/name";
import { ErrorNotice } from "@/components/ui/notice";
import { paths } from "@/components/ui/routing/paths";
import { SearchBox, useUrlSearch } from "@/components/ui/search-box";
import { EmptyState, Loading } from "@/components/ui/states";
import { RelativeTime } from "@/components/ui/time";
import { getId, VirtualList } from "@/components/ui/virtual-list";
import { AUDIT_OUTCOMES, type AuditEntry, auditApi } from "@/lib/api/monitor";

const ROW_CLASS = "grid gap-x-4 gap-y-1 border-b px-4 sm:px-6 md:grid-cols-[minmax(0,1fr)_10rem_13rem_5rem]";

export function AuditLog() {
  const { names, api } = useConsoleApi();
  const [agent, setAgent] = useAgentFilter();
  const [outcome, setOutcome] = useSearchParam("outcome");
  const { box, search } = useUrlSearch();
  const query = {
    agent: names.filter((name) => !agent || name === agent),
    outcome: AUDIT_OUTCOMES.find((each) => each === outcome),
    search,
  };
  const entries = usePolledPages(["audit", query], (before) =>
    api(auditApi.list, { query: { ...query, before } }),
  );
  const download = useAction(async () =>
    saveFile("audit.jsonl", new Blob([await (await api(auditApi.export, { query })).bytes()])),
  );

  const header = (
    <>
      <div className="flex flex-wrap gap-2 px-4 py-3 sm:px-6">
        <SearchBox label="Search the log" className="sm:w-64" {...box} />
        <FilterSelect
          label="Agent"
          allLabel="All agents"
          options={names.map((name) => [name, name])}
          value={agent}
          onChange={setAgent}
        />
        <FilterSelect
          label="Outcome"
          allLabel="All outcomes"
          options={[
            ["ok", "Allowed"],
            ["refused", "Refused"],
          ]}
          value={outcome}
          onChange={setOutcome}
        />
        <ActionButton icon={Download} className="ml-auto" action={download}>
          Export
        </ActionButton>
        <ErrorNotice className="w-full" error={download.error ?? entries.error} />
      </div>
      <div
        className={`${ROW_CLASS} sticky top-0 z-20 h-9 shrink-0 items-center border-t bg-panel font-medium text-muted text-xs max-md:hidden`}
      >
        {["What", "Agent", "Who", "When"].map((column) => (
          <span key={column} className="last:text-right">
            {column}
          </span>
        ))}
      </div>
      {entries.isPending && <Loading what="the audit log" className="p-4 sm:px-6" skeleton="h-40" />}
      {entries.data?.length === 0 && (
        <EmptyState icon={ScrollText} title="No entries">
          {search || outcome
            ? "No entry matches these filters."
            : "Every call to your agents, every refusal, and all that you do to a task or an endpoint is listed here."}
        </EmptyState>
      )}
    </>
  );
  return (
    <VirtualList
      label="Audit log"
      items={entries.data ?? []}
      getKey={getId}
      rowHeight={44}
      header={header}
      onEnd={() => loadNextPage(entries)}
    >
      {(entry) => <AuditRow {...entry} />}
    </VirtualList>
  );
}

function AuditRow({ at, agent, actor, account, address, action, outcome, taskId, detail }: AuditEntry) {
  // Capitalise the action, unless it is a JSON-RPC method name such as `tasks/send`.
  const title = action.includes("/") ? action : action.charAt(0).toUpperCase() + action.slice(1);
  return (
    <div className={`${ROW_CLASS} min-h-11 items-center py-2 text-[13px]`}>
      <p className="wrap-anywhere flex flex-wrap items-center gap-x-2 gap-y-0.5">
        {taskId ? (
          <AppLink href={paths.task(taskId)} className="rounded font-medium text-accent-ink hover:underline">
            {title}
          </AppLink>
        ) : (
          <span className="font-medium">{title}</span>
        )}
        {outcome === "refused" && (
          <Badge tone="bad" icon={Ban}>
            Refused
          </Badge>
        )}
        <span className="text-muted">{detail}</span>
      </p>
      <div className="flex min-w-0 items-center gap-3 text-muted md:contents">
        <NameWithAvatar name={agent} />
        <span
          className="min-w-0 leading-tight"
          title={[actor, account, `from ${address}`].filter(Boolean).join(", ")}
        >
          <span className="wrap-anywhere block text-ink">
            {actor} {account && <span className="font-mono text-muted text-xs">{shortenHash(account)}</span>}
          </span>
          <span className="block truncate font-mono text-xs">{address}</span>
        </span>
        <RelativeTime seconds={at / 1000} className="ml-auto whitespace-nowrap" />
      </div>
    </div>
  );
}
