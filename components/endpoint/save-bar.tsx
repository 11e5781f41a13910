import { Button } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import type { EndpointSettings } from "@/lib/a2a/model/endpoint";
import { useChangeEndpoint } from "./use-endpoint";

type Props = {
  name: string;
  what: string;
  edited: boolean;
  /** Missing while something in the form is wrong. */
  changes: Partial<EndpointSettings> | undefined;
  /** The edits have been saved, or discarded. */
  onDone(): void;
};

export function SaveBar({ name, what, edited, changes, onDone }: Props) {
  const { mutate, error, isPending, isSuccess } = useChangeEndpoint(name);
  return (
    <>
      <ErrorNotice error={error} />
      <div className="flex items-center justify-end gap-2">
        <span role="status" className="text-[13px] text-muted">
          {isSuccess && !edited && "Saved"}
        </span>
        {edited && (
          <Button look="quiet" onClick={onDone}>
            Discard
          </Button>
        )}
        <Button
          look={edited ? "primary" : "secondary"}
          disabled={!edited || !changes || isPending}
          onClick={() => changes && mutate(changes, { onSuccess: onDone })}
        >
          Save the {what}
        </Button>
      </div>
    </>
  );
}
