export { editEndpointRoute as PATCH, readEndpointRoute as GET } from "@/lib/server/routes/endpoint";
