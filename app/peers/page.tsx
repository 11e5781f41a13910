export { PeersPage as default } from "@/components/shell/lazy-pages";
