export { InboxLayout as default } from "@/components/shell/screens";
