import { expect, test } from "vitest";
import { splitList } from "@/lib/protocol/text";
import * as errors from "./errors";
import * as sdk from "./index";

/** Every value that `hermes-agents-sdk` 0.1.2 exports. */
const REFERENCE_EXPORTS = splitList(`
  ANIMA_TEXT_KEY ANIMUS_TEXT_KEY Hermes MANIFEST_ENTRY_CAP MANIFEST_VERSION PolicyDeniedError ReplayCache
  ZeroGStorage addMember animaSigningPayload animusSigningPayload appendToInbox assertBridgeAllowed
  assertReceiveAllowed assertSendAllowed biomeSigningPayload buildAnima buildAnimus buildBiomeEnvelope
  buildContextManifest buildHistoryManifest buildUnsignedBiomeDoc canonicalize createBiome decryptAnima
  decryptBiomeEnvelope decryptBiomePayload decryptMessage defaultPolicy encryptBiomePayload encryptMessage
  envelopeSigningPayload generateKeyPair generateKeyPairFromSignature getLastHistoryRoot hasInboundFromPeer
  historyKey joinBiome keygenMessage loadBiomeKey loadKeystore loadManifest loadPolicy manifestSigningPayload
  mergeForkedHistories mergePolicy parseEnvelope peekAnima readInbox readReplies recordInboundPeer removeMember
  replyToInbox resolveAgent resolveAnima resolveAnimus resolveBiomePolicy resolveBiomeRecords saveBiomeKey
  saveKeystore savePolicy serializeEnvelope setAgentRecords setAnimaRecord setAnimusRecord setBiomeRecords
  setLastHistoryRoot signEIP191 tryLoadKeystore unwrapKey verifyAnima verifyAnimus verifyBiomeDoc verifyEIP191
  walkHistory wrapKey
`);

test("the SDK exports the reference's values, its own errors and computeRoot, and nothing else", () => {
  expect(REFERENCE_EXPORTS).toHaveLength(76);
  expect(new Set(Object.keys(sdk))).toEqual(
    new Set([...REFERENCE_EXPORTS, ...Object.keys(errors), "computeRoot"]),
  );
});
