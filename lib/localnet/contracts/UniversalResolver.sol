// SPDX-License-Identifier: UNLICENSED
pragma solidity ^0.8.28;

import {Registry, subnode} from "Registry.sol";
import {Resolver} from "Resolver.sol";
import {addrReverse, addressLabel} from "ReverseRegistrar.sol";

/// The functions and errors through which clients read ENS (ENSIP-23). No wildcards and no gateways.
contract UniversalResolver {
    /// One name's resolver must not be able to use up the gas of a whole batch.
    uint256 private constant RESOLVER_GAS = 1_000_000;

    Registry public immutable registry;

    error ResolverNotFound(bytes name);
    error ResolverNotContract(bytes name, address resolver);
    error ResolverError(bytes errorData);
    error ReverseAddressMismatch(string primary, bytes primaryAddress);

    constructor(Registry ens) {
        registry = ens;
    }

    /// The resolver of a DNS-encoded name or of its nearest ancestor, and where that ancestor starts.
    function findResolver(bytes calldata name) external view returns (address, bytes32, uint256) {
        return find(name, 0);
    }

    function resolve(bytes calldata name, bytes calldata data) public view returns (bytes memory, address) {
        (address resolver,, uint256 offset) = find(name, 0);
        if (resolver == address(0) || offset != 0) revert ResolverNotFound(name);
        if (resolver.code.length == 0) revert ResolverNotContract(name, resolver);
        (bool ok, bytes memory result) = resolver.staticcall{gas: RESOLVER_GAS}(data);
        if (!ok) revert ResolverError(result);
        return (result, resolver);
    }

    function resolveWithGateways(bytes calldata name, bytes calldata data, string[] calldata)
        external
        view
        returns (bytes memory, address)
    {
        return resolve(name, data);
    }

    /// An account's primary name, if that name points back to it.
    function reverse(bytes calldata account, uint256 coin)
        public
        view
        returns (string memory primary, address resolver, address reverseResolver)
    {
        bytes32 reverseNode = subnode(addrReverse(), addressLabel(address(bytes20(account))));
        reverseResolver = registry.resolver(reverseNode);
        if (reverseResolver != address(0)) primary = Resolver(reverseResolver).name(reverseNode);
        if (bytes(primary).length == 0) return ("", address(0), reverseResolver);

        bytes32 node = this.namehash(bytes(primary));
        resolver = registry.resolver(node);
        bytes memory forward = resolver == address(0) ? bytes("") : Resolver(resolver).addr(node, coin);
        if (keccak256(forward) != keccak256(account)) revert ReverseAddressMismatch(primary, forward);
    }

    function reverseWithGateways(bytes calldata account, uint256 coin, string[] calldata)
        external
        view
        returns (string memory, address, address)
    {
        return reverse(account, coin);
    }

    /// The node of a dotted name. It is external so that labels can be sliced from calldata.
    function namehash(bytes calldata name) external pure returns (bytes32 node) {
        uint256 end = name.length;
        for (uint256 i = end; i > 0; i--) {
            if (name[i - 1] != ".") continue;
            node = subnode(node, keccak256(name[i:end]));
            end = i - 1;
        }
        return subnode(node, keccak256(name[:end]));
    }

    function find(bytes calldata name, uint256 start)
        private
        view
        returns (address resolver, bytes32 node, uint256 offset)
    {
        uint256 next = start + 1 + uint8(name[start]);
        if (next > start + 1) {
            (resolver, node, offset) = find(name, next);
            node = subnode(node, keccak256(name[start + 1:next]));
        }
        address own = registry.resolver(node);
        if (own != address(0)) (resolver, offset) = (own, start);
    }
}
