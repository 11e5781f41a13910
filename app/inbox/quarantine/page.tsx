export { Quarantine as default } from "@/components/shell/screens";
