// SPDX-License-Identifier: UNLICENSED
pragma solidity ^0.8.28;

import {Registry} from "Registry.sol";

/// Address, text and name records, with the interfaces, events and access rules of ENS's public resolver.
contract Resolver {
    uint256 private constant ETHER_COIN = 60;

    struct Records {
        mapping(uint256 coin => bytes) addresses;
        mapping(string key => string) texts;
        string name;
    }

    Registry private immutable registry;
    mapping(bytes32 node => mapping(uint64 version => Records)) private stored;
    mapping(bytes32 node => uint64) public recordVersions;
    mapping(address holder => mapping(address operator => bool)) public isApprovedForAll;
    mapping(address holder => mapping(bytes32 node => mapping(address delegate => bool))) public isApprovedFor;

    event AddrChanged(bytes32 indexed node, address a);
    event AddressChanged(bytes32 indexed node, uint256 coinType, bytes newAddress);
    event TextChanged(bytes32 indexed node, string indexed indexedKey, string key, string value);
    event NameChanged(bytes32 indexed node, string name);
    event VersionChanged(bytes32 indexed node, uint64 newVersion);
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);
    event Approved(address owner, bytes32 indexed node, address indexed delegate, bool indexed approved);

    modifier onlyWriter(bytes32 node) {
        address holder = registry.owner(node);
        require(
            holder == msg.sender || isApprovedForAll[holder][msg.sender] || isApprovedFor[holder][node][msg.sender],
            "not the name's owner"
        );
        _;
    }

    constructor(Registry ens) {
        registry = ens;
    }

    function addr(bytes32 node) external view returns (address) {
        return address(bytes20(records(node).addresses[ETHER_COIN]));
    }

    function addr(bytes32 node, uint256 coin) external view returns (bytes memory) {
        return records(node).addresses[coin];
    }

    function text(bytes32 node, string calldata key) external view returns (string memory) {
        return records(node).texts[key];
    }

    function name(bytes32 node) external view returns (string memory) {
        return records(node).name;
    }

    function setAddr(bytes32 node, address value) external {
        setAddr(node, ETHER_COIN, abi.encodePacked(value));
    }

    function setAddr(bytes32 node, uint256 coin, bytes memory value) public onlyWriter(node) {
        records(node).addresses[coin] = value;
        emit AddressChanged(node, coin, value);
        if (coin != ETHER_COIN) return;
        require(value.length == 0 || value.length == 20, "not an address");
        emit AddrChanged(node, address(bytes20(value)));
    }

    function setText(bytes32 node, string calldata key, string calldata value) external onlyWriter(node) {
        records(node).texts[key] = value;
        emit TextChanged(node, key, key, value);
    }

    function setName(bytes32 node, string calldata value) external onlyWriter(node) {
        records(node).name = value;
        emit NameChanged(node, value);
    }

    function clearRecords(bytes32 node) external onlyWriter(node) {
        emit VersionChanged(node, ++recordVersions[node]);
    }

    function setApprovalForAll(address operator, bool approved) external {
        emit ApprovalForAll(msg.sender, operator, isApprovedForAll[msg.sender][operator] = approved);
    }

    function approve(bytes32 node, address delegate, bool approved) external {
        emit Approved(msg.sender, node, delegate, isApprovedFor[msg.sender][node][delegate] = approved);
    }

    function multicall(bytes[] calldata calls) external returns (bytes[] memory results) {
        results = new bytes[](calls.length);
        for (uint256 i; i < calls.length; i++) {
            (bool ok, bytes memory result) = address(this).delegatecall(calls[i]);
            if (!ok) {
                assembly ("memory-safe") {
                    revert(add(result, 32), mload(result))
                }
            }
            results[i] = result;
        }
    }

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == this.supportsInterface.selector || id == this.text.selector || id == this.name.selector
            || id == this.recordVersions.selector || id == bytes4(keccak256("addr(bytes32)"))
            || id == bytes4(keccak256("addr(bytes32,uint256)"));
    }

    function records(bytes32 node) private view returns (Records storage) {
        return stored[node][recordVersions[node]];
    }
}
