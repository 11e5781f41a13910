export { Overview as default } from "@/components/shell/screens";
