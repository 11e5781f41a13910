// SPDX-License-Identifier: UNLICENSED
pragma solidity ^0.8.28;

function subnode(bytes32 parent, bytes32 label) pure returns (bytes32) {
    return keccak256(abi.encode(parent, label));
}

/// Who owns each name, and which resolver holds its records (EIP-137).
contract Registry {
    mapping(bytes32 node => address) public owner;
    mapping(bytes32 node => address) public resolver;
    mapping(bytes32 node => uint64) public ttl;
    mapping(address holder => mapping(address operator => bool)) public isApprovedForAll;

    event NewOwner(bytes32 indexed node, bytes32 indexed label, address owner);
    event Transfer(bytes32 indexed node, address owner);
    event NewResolver(bytes32 indexed node, address resolver);
    event NewTTL(bytes32 indexed node, uint64 ttl);
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);

    modifier onlyHolder(bytes32 node) {
        require(owner[node] == msg.sender || isApprovedForAll[owner[node]][msg.sender], "not the name's owner");
        _;
    }

    constructor() {
        owner[0] = msg.sender;
    }

    function recordExists(bytes32 node) external view returns (bool) {
        return owner[node] != address(0);
    }

    function setOwner(bytes32 node, address to) public onlyHolder(node) {
        owner[node] = to;
        emit Transfer(node, to);
    }

    function setSubnodeOwner(bytes32 node, bytes32 label, address to) public onlyHolder(node) returns (bytes32 child) {
        child = subnode(node, label);
        owner[child] = to;
        emit NewOwner(node, label, to);
    }

    function setResolver(bytes32 node, address to) external onlyHolder(node) {
        emit NewResolver(node, resolver[node] = to);
    }

    function setTTL(bytes32 node, uint64 to) external onlyHolder(node) {
        emit NewTTL(node, ttl[node] = to);
    }

    function setRecord(bytes32 node, address newOwner, address newResolver, uint64 newTtl) external {
        setOwner(node, newOwner);
        configure(node, newResolver, newTtl);
    }

    function setSubnodeRecord(bytes32 node, bytes32 label, address newOwner, address newResolver, uint64 newTtl)
        external
    {
        configure(setSubnodeOwner(node, label, newOwner), newResolver, newTtl);
    }

    function setApprovalForAll(address operator, bool approved) external {
        emit ApprovalForAll(msg.sender, operator, isApprovedForAll[msg.sender][operator] = approved);
    }

    function configure(bytes32 node, address newResolver, uint64 newTtl) private {
        if (resolver[node] != newResolver) emit NewResolver(node, resolver[node] = newResolver);
        if (ttl[node] != newTtl) emit NewTTL(node, ttl[node] = newTtl);
    }
}
