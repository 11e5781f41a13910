import { useQuery } from "@tanstack/react-query";
import { useSession } from "@/components/session/unlocked-session";
import { TextArea } from "@/components/ui/field";
import { useDebounced } from "@/components/ui/hooks/use-debounced";
import { formatCount, formatNameList } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { checkNameList } from "@/lib/client/identity/name-list";
import { formatError } from "@/lib/network/errors";

type Props = {
  label: string;
  value: string;
  checked: { names: string[]; problems: string[] };
  onChange(value: string): void;
};

export function NameListField({ label, value, checked: { names, problems }, onChange }: Props) {
  const found = `${formatCount(names.length, "agent")}: ${formatNameList(names)}`;
  const hint = names.length > 0 ? found : "Type or paste names, separated in any way.";
  return (
    <div className="space-y-2">
      <TextArea
        label={label}
        placeholder="bob.eth, scout.carol.eth"
        autoCapitalize="none"
        spellCheck={false}
        value={value}
        onChange={onChange}
        hint={hint}
      />
      {problems.length > 0 && (
        <Notice tone="warn">
          <ul aria-label="Problems" className="space-y-0.5">
            {problems.map((problem) => (
              <li key={problem}>{problem}</li>
            ))}
          </ul>
        </Notice>
      )}
    </div>
  );
}

/** Validates a list of names as it is typed (debounced). Returns the agents, and an error per bad entry. */
export function useValidatedNames(input: string): { names: string[]; problems: string[]; checking: boolean } {
  const { network } = useSession();
  const debounced = useDebounced(input);
  const { data, error, isPending } = useQuery({
    queryKey: ["name-list", debounced],
    queryFn: () => checkNameList(network, debounced),
    gcTime: 0,
    retry: false,
  });
  return {
    names: data?.names ?? [],
    problems: error ? [formatError(error)] : (data?.problems ?? []),
    checking: isPending || debounced !== input,
  };
}
