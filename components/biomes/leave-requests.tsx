import { useReadable } from "@/components/inbox/mail-context";
import { Notice } from "@/components/ui/notice";
import { openLeaveRequest } from "@/lib/client/membership";
import { RepairButton } from "./repairs";
import { type Biome, useBiomes } from "./use-biomes";

export type LeaveRequest = { biome: Biome; owner: string; member: string };

/** Open requests from members to be removed from biomes that the user's agents own. */
export function useLeaveRequests(): LeaveRequest[] {
  const conversations = useReadable();
  return useBiomes().flatMap((biome) =>
    conversations
      .filter(({ agent, biome: isFeed }) => !isFeed && agent === biome.current?.document.ownerEns)
      .filter((conversation) => openLeaveRequest(biome.history, conversation.peer, [conversation]))
      .map(({ agent, peer }) => ({ biome, owner: agent, member: peer })),
  );
}

export const describeLeaveRequest = ({ biome, member }: LeaveRequest): string =>
  `${member} asks to be removed from ${biome.name}.`;

export function RemoveButton({ request: { biome, member } }: { request: LeaveRequest }) {
  return (
    <RepairButton biome={biome} change={{ remove: [member] }}>
      Remove
    </RepairButton>
  );
}

export function LeaveRequestNotices({
  matches,
  className,
}: {
  matches(request: LeaveRequest): boolean;
  className: string;
}) {
  return useLeaveRequests()
    .filter(matches)
    .map((request) => (
      <div key={describeLeaveRequest(request)} className={className}>
        <Notice tone="accent" action={<RemoveButton request={request} />}>
          {describeLeaveRequest(request)}
        </Notice>
      </div>
    ));
}
