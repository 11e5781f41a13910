export { Quarantine as default } from "@/components/inbox/quarantine";
