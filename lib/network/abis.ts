import { parseAbi } from "viem";

export const inboxAbi = parseAbi([
  "function send(bytes32 toNode, bytes32 rootHash)",
  "function reply(bytes32 toNode, bytes32 replyTo, bytes32 rootHash)",
  "event Message(bytes32 indexed toNode, address indexed from, bytes32 indexed replyTo, bytes32 rootHash, uint256 timestamp)",
]);

export const registryAbi = parseAbi([
  "function owner(bytes32 node) view returns (address)",
  "function resolver(bytes32 node) view returns (address)",
  "function setResolver(bytes32 node, address resolver)",
  "function setSubnodeOwner(bytes32 node, bytes32 label, address owner) returns (bytes32)",
  "function setSubnodeRecord(bytes32 node, bytes32 label, address owner, address resolver, uint64 ttl)",
  "event NewResolver(bytes32 indexed node, address resolver)",
]);

export const nameWrapperAbi = parseAbi([
  "function ownerOf(uint256 id) view returns (address)",
  "function setSubnodeRecord(bytes32 parent, string label, address owner, address resolver, uint64 ttl, uint32 fuses, uint64 expiry) returns (bytes32)",
]);

export const universalResolverAbi = parseAbi([
  "function findResolver(bytes name) view returns (address resolver, bytes32 node, uint256 offset)",
  "function resolveWithGateways(bytes name, bytes data, string[] gateways) view returns (bytes, address)",
]);

/** ENSv2 serves names that are still in the v1 registry through a mirror resolver with this function. */
export const mirrorResolverAbi = parseAbi([
  "function getResolver(bytes name) view returns (address resolver, bool offchain)",
]);

export const registrarAbi = parseAbi(["function register(string label, address owner)"]);

export const resolverAbi = parseAbi([
  "function setAddr(bytes32 node, address value)",
  "function setText(bytes32 node, string key, string value)",
  "function addr(bytes32 node) view returns (address)",
  "function text(bytes32 node, string key) view returns (string)",
  "function multicall(bytes[] calls) returns (bytes[])",
  "function supportsInterface(bytes4 id) view returns (bool)",
]);

/** ENSv2's resolver takes a DNS-encoded name where the others take a node. */
export const namedResolverAbi = parseAbi([
  "function setAddress(bytes name, uint256 coinType, bytes value)",
  "function setText(bytes name, string key, string value)",
]);
export const NAMED_SETTERS_INTERFACE_ID = "0xc7279f88";

export const resolverEvents = parseAbi([
  "event AddrChanged(bytes32 indexed node, address value)",
  "event TextChanged(bytes32 indexed node, string indexed indexedKey, string key, string value)",
  // Older resolvers emit this form, without the new value.
  "event TextChanged(bytes32 indexed node, string indexed indexedKey, string key)",
  "event VersionChanged(bytes32 indexed node, uint64 newVersion)",
]);

/** ENSv2's resolver keeps values in numbered records, and links each name to one of them. */
export const linkedResolverEvents = parseAbi([
  "event Linked(uint256 indexed recordId, bytes32 indexed node, bytes name)",
  "event TextUpdated(uint256 indexed recordId, string indexed keyHash, string key, string value)",
  "event AddressUpdated(uint256 indexed recordId, uint256 coinType, bytes addressBytes)",
  "event Cleared(uint256 indexed recordId)",
]);
