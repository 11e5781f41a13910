export { PeersPage as default } from "@/components/shell/screens";
