import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";

type Props = { reason: string; onTry(keyVersion: number): void; onBack(): void };

/** Asks the user for the key version, because trying each version would cost a wallet prompt. */
export function KeyVersionForm({ reason, onTry, onBack }: Props) {
  return (
    <form action={(form) => onTry(Number(form.get("version")))} className="space-y-4">
      <Notice tone="warn">{reason} Nothing was changed.</Notice>
      <TextField
        label="Key version"
        hint="If the Hermes SDK has rotated this agent, its key file has the number as keyVersion."
        name="version"
        type="number"
        min={2}
        max={100}
        defaultValue={2}
        required
      />
      <div className="flex justify-end gap-2">
        <Button onClick={onBack}>Back</Button>
        <Button type="submit" variant="primary">
          Try this version
        </Button>
      </div>
    </form>
  );
}
