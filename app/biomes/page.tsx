export { ClientRoutePage as default } from "@/components/shell/screens";
