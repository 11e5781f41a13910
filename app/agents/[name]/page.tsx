export { AgentPage as default } from "@/components/shell/screens";
