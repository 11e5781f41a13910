// SPDX-License-Identifier: UNLICENSED
pragma solidity ^0.8.28;

import {Registry, subnode} from "Registry.sol";
import {Resolver} from "Resolver.sol";

function addrReverse() pure returns (bytes32) {
    return subnode(subnode(0, keccak256("reverse")), keccak256("addr"));
}

/// The hash of an address in lower-case hex, which is its label under addr.reverse (EIP-181).
function addressLabel(address account) pure returns (bytes32) {
    bytes16 digits = "0123456789abcdef";
    bytes memory label = new bytes(40);
    for (uint256 i; i < 40; i++) {
        label[39 - i] = digits[(uint160(account) >> (4 * i)) & 15];
    }
    return keccak256(label);
}

/// Lets an account set its primary name.
contract ReverseRegistrar {
    Registry private immutable registry;
    Resolver public immutable defaultResolver;

    constructor(Registry ens, Resolver resolver) {
        registry = ens;
        defaultResolver = resolver;
    }

    function setName(string calldata name) external returns (bytes32 node) {
        bytes32 label = addressLabel(msg.sender);
        node = subnode(addrReverse(), label);
        registry.setSubnodeRecord(addrReverse(), label, address(this), address(defaultResolver), 0);
        defaultResolver.setName(node, name);
        registry.setOwner(node, msg.sender);
    }
}
