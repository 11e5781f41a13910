export { networkDescriptorRoute as GET } from "@/lib/server/routes/network";
