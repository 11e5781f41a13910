import { TextArea } from "@/components/ui/field";
import { formatCount, formatNameList } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";

type Props = {
  label: string;
  value: string;
  checked: { names: string[]; problems: string[] };
  onChange(value: string): void;
};

export function NameListField({ label, value, checked: { names, problems }, onChange }: Props) {
  return (
    <div className="space-y-2">
      <TextArea
        label={label}
        placeholder="bob.eth, scout.carol.eth"
        autoCapitalize="none"
        spellCheck={false}
        value={value}
        onChange={onChange}
        hint={
          names.length > 0
            ? `${formatCount(names.length, "agent")}: ${formatNameList(names)}`
            : "Type or paste names, separated in any way."
        }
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
