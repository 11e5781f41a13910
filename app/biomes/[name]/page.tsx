export { BiomePage as default } from "@/components/shell/screens";
