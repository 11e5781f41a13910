export { NoConversation as default } from "@/components/shell/screens";
