export { Requests as default } from "@/components/inbox/requests";
