export * from "./account";
export * from "./blobs";
export * from "./endpoint";
export * from "./home-channel";
export * from "./monitor";
export * from "./network";
export * from "./peers";
export * from "./runners";
