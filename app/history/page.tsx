export { OpenHistoryPage as default } from "@/components/shell/screens";
