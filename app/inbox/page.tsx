export { NoConversation as default } from "@/components/inbox/no-conversation";
