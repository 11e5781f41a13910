export { HistoryPage as default } from "@/components/shell/screens";
