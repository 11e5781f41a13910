export { SettingsPage as default } from "@/components/shell/screens";
