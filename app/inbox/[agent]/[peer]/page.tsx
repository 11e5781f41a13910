export { ConversationPage as default } from "@/components/shell/screens";
