import { LogOut } from "lucide-react";
import { useState } from "react";
import type { BiomeMembership } from "@/components/session/biomes/use-biomes";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { useMembershipActions } from "./use-membership-actions";

export function LeaveBiomeButton({ membership }: { membership: BiomeMembership }) {
  return (
    <DialogButton icon={LogOut} dialog={(close) => <LeaveDialog membership={membership} onClose={close} />}>
      <span className="max-sm:sr-only">Leave</span>
    </DialogButton>
  );
}

function LeaveDialog({ membership, onClose }: { membership: BiomeMembership; onClose(): void }) {
  const { biome, owner, agents } = membership;
  const [staying, setStaying] = useState<string[]>([]);
  const leaving = agents.filter((agent) => !staying.includes(agent));
  const { leave } = useMembershipActions(membership);
  const action = useAction(() => {
    leave(leaving);
    onClose();
  });
  return (
    <Dialog title={`Leave ${biome.name}`} onClose={onClose}>
      <Form action={action} submitLabel="Leave the biome" incomplete={leaving.length === 0}>
        <p className="wrap-anywhere text-muted">
          It is hidden on all your devices, and your runners ignore it. Its owner, {owner}, gets a sealed
          message that asks for your removal, and until then you stay on its public list of members. You can
          undo this.
        </p>
        {agents.length > 1 && (
          <fieldset className="space-y-1.5">
            <legend className="mb-1.5 font-medium">Who leaves</legend>
            {agents.map((agent) => (
              <Checkbox
                key={agent}
                label={agent}
                checked={leaving.includes(agent)}
                onChange={(leaves) =>
                  setStaying(leaves ? staying.filter((each) => each !== agent) : [...staying, agent])
                }
              />
            ))}
          </fieldset>
        )}
      </Form>
    </Dialog>
  );
}
