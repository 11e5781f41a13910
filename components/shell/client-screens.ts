// These are all preloaded, so as one module they take a few requests instead of dozens.
export { BiomePage } from "@/components/biomes/biome-page";
export { BiomesPage } from "@/components/biomes/biomes-page";
export { ConversationPage } from "@/components/inbox/conversation-page";
export { InboxLayout } from "@/components/inbox/inbox-layout";
export { EmptyInboxPane } from "@/components/inbox/panes/empty-pane";
export { QuarantinePane } from "@/components/inbox/panes/quarantine-pane";
export { RequestsPane } from "@/components/inbox/panes/requests-pane";
