export { PeersPage as default } from "@/components/peers/peers-page";
