import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { NameWithAvatar } from "@/components/ui/name";
import { Table } from "@/components/ui/table";
import {
  type MemberStaging,
  STAGED_STATUS_LABELS,
  type StagedMember,
  type StagedMemberStatus,
  toggleMemberRemoval,
} from "./use-member-staging";

const STATUS_TONES: Record<StagedMemberStatus, Tone> = {
  owner: "accent",
  member: "neutral",
  stale: "warn",
  joining: "good",
  leaving: "bad",
};

type EditProps = { staging: MemberStaging; editable: boolean };
type MemberProps = EditProps & { member: StagedMember };

function MemberStatusBadge({ status }: StagedMember) {
  return <Badge tone={STATUS_TONES[status]}>{STAGED_STATUS_LABELS[status]}</Badge>;
}

function ToggleRemovalButton({ member, staging, editable }: MemberProps) {
  if (!editable || member.status === "owner") return null;
  const action = member.status === "leaving" ? "Keep" : "Remove";
  return (
    <Button
      size="small"
      className="ml-auto"
      aria-label={`${action} ${member.name}`}
      onClick={() => toggleMemberRemoval(staging, member)}
    >
      {action}
    </Button>
  );
}

export function MemberSummary(props: MemberProps) {
  return (
    <>
      <NameWithAvatar name={props.member.name} />
      <MemberStatusBadge {...props.member} />
      <ToggleRemovalButton {...props} />
    </>
  );
}

export function MemberTable({ matchingNames, ...props }: EditProps & { matchingNames: Set<string> }) {
  return (
    <Table label="Members" columns={["Agent", "Status", ""]}>
      {props.staging.members
        .filter(({ name }) => matchingNames.has(name))
        .map((member) => (
          <tr key={member.name}>
            <td className="w-full max-w-0">
              <NameWithAvatar name={member.name} />
            </td>
            <td>
              <MemberStatusBadge {...member} />
            </td>
            <td className="text-right">
              <ToggleRemovalButton member={member} {...props} />
            </td>
          </tr>
        ))}
    </Table>
  );
}
