import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Name } from "@/components/ui/name";
import { Table } from "@/components/ui/table";
import { type Seat, STANDING_LABELS, type Staging, type Standing, toggleSeat } from "./use-staging";

const TONES: Record<Standing, Tone> = {
  owner: "accent",
  member: "neutral",
  stale: "warn",
  joining: "good",
  leaving: "bad",
};

type EditProps = { staging: Staging; editable: boolean };
type SeatProps = EditProps & { seat: Seat };

function StandingBadge({ standing }: Seat) {
  return <Badge tone={TONES[standing]}>{STANDING_LABELS[standing]}</Badge>;
}

function SeatButton({ seat, staging, editable }: SeatProps) {
  if (!editable || seat.standing === "owner") return null;
  const action = seat.standing === "leaving" ? "Keep" : "Remove";
  return (
    <Button
      size="small"
      className="ml-auto"
      aria-label={`${action} ${seat.name}`}
      onClick={() => toggleSeat(staging, seat)}
    >
      {action}
    </Button>
  );
}

export function SeatLine(props: SeatProps) {
  return (
    <>
      <Name name={props.seat.name} />
      <StandingBadge {...props.seat} />
      <SeatButton {...props} />
    </>
  );
}

export function MemberTable({ found, ...props }: EditProps & { found: Set<string> }) {
  return (
    <Table label="Members" columns={["Agent", "Status", ""]}>
      {props.staging.seats
        .filter(({ name }) => found.has(name))
        .map((seat) => (
          <tr key={seat.name}>
            <td className="w-full max-w-0">
              <Name name={seat.name} />
            </td>
            <td>
              <StandingBadge {...seat} />
            </td>
            <td className="text-right">
              <SeatButton seat={seat} {...props} />
            </td>
          </tr>
        ))}
    </Table>
  );
}
