export { Requests as default } from "@/components/shell/screens";
