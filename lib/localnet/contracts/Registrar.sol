// SPDX-License-Identifier: UNLICENSED
pragma solidity ^0.8.28;

import {Registry, subnode} from "Registry.sol";

/// Gives a .eth name to whoever asks first, free and for good.
contract Registrar {
    Registry private immutable registry;
    address private immutable resolver;
    bytes32 private immutable eth = subnode(0, keccak256("eth"));

    event NameRegistered(string label, bytes32 indexed labelhash, address indexed owner);

    constructor(Registry ens, address defaultResolver) {
        registry = ens;
        resolver = defaultResolver;
    }

    function available(string calldata label) public view returns (bool) {
        return !registry.recordExists(subnode(eth, keccak256(bytes(label))));
    }

    function register(string calldata label, address owner) external {
        require(bytes(label).length > 0, "the label is empty");
        require(available(label), "the name is taken");
        registry.setSubnodeRecord(eth, keccak256(bytes(label)), owner, resolver, 0);
        emit NameRegistered(label, keccak256(bytes(label)), owner);
    }
}
