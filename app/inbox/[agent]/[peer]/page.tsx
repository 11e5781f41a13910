export { ConversationPage as default } from "@/components/inbox/conversation-page";
