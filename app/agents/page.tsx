export { AgentsPage as default } from "@/components/shell/screens";
