// SPDX-License-Identifier: UNLICENSED
pragma solidity ^0.8.28;

/// Delivers a message by logging its root. It stores nothing.
contract Inbox {
    event Message(
        bytes32 indexed toNode, address indexed from, bytes32 indexed replyTo, bytes32 rootHash, uint256 timestamp
    );

    function send(bytes32 toNode, bytes32 rootHash) external {
        emit Message(toNode, msg.sender, 0, rootHash, block.timestamp);
    }

    function reply(bytes32 toNode, bytes32 replyTo, bytes32 rootHash) external {
        require(replyTo != 0, "replyTo is zero");
        emit Message(toNode, msg.sender, replyTo, rootHash, block.timestamp);
    }
}
