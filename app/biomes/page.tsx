export { BiomesPage as default } from "@/components/shell/screens";
