export { InboxLayout as default } from "@/components/inbox/inbox-layout";
