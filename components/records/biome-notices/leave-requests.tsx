import { type BiomeView, useBiomes } from "@/components/session/biomes/use-biomes";
import { useReadableConversations } from "@/components/session/mail/mail-context";
import { Notice } from "@/components/ui/notice";
import { findPendingLeaveRequest } from "@/lib/client/conversations/biome-membership";
import { BiomeChangeButton } from "./repairs";

export type LeaveRequest = { biome: BiomeView; owner: string; member: string };

/** Open requests from members to be removed from biomes that the user's agents own. */
export function useLeaveRequests(): LeaveRequest[] {
  const conversations = useReadableConversations();
  return useBiomes().flatMap((biome) =>
    conversations
      .filter(({ agent, biome: isFeed }) => !isFeed && agent === biome.current?.document.ownerEns)
      .filter((conversation) => findPendingLeaveRequest(biome.history, conversation.peer, [conversation]))
      .map(({ agent, peer }) => ({ biome, owner: agent, member: peer })),
  );
}

export const describeLeaveRequest = ({ biome, member }: LeaveRequest): string =>
  `${member} asks to be removed from ${biome.name}.`;

export function RemoveMemberButton({ request: { biome, member } }: { request: LeaveRequest }) {
  return (
    <BiomeChangeButton biome={biome} change={{ remove: [member] }}>
      Remove
    </BiomeChangeButton>
  );
}

type LeaveRequestNoticesProps = { matches(request: LeaveRequest): boolean; className: string };

export function LeaveRequestNotices({ matches, className }: LeaveRequestNoticesProps) {
  return useLeaveRequests()
    .filter(matches)
    .map((request) => (
      <div key={describeLeaveRequest(request)} className={className}>
        <Notice tone="accent" action={<RemoveMemberButton request={request} />}>
          {describeLeaveRequest(request)}
        </Notice>
      </div>
    ));
}
