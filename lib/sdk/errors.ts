// Every error class that the SDK can throw. docs/errors.md lists their codes.

export { ConsoleError } from "@/lib/api/console-request";
export { TurnStateError } from "@/lib/client/activity/activity-client";
export { ConflictError } from "@/lib/client/chain/record-versions";
export { UnreadableFileError } from "@/lib/client/files/sealed-files";
export { UnrepeatableSignatureError } from "@/lib/client/identity/keys/signature-keys";
export { JobDiscardedError } from "@/lib/client/record-queue/job-store";
export { SignInNeededError, UnreadableSettingsError } from "@/lib/client/settings/remote";
export { EnsAppRequiredError } from "@/lib/network/ens/claim";
export { EnsPermissionError } from "@/lib/network/ens/write-records";
export { TransientError } from "@/lib/network/errors";
export { MissingLogsError } from "@/lib/network/provider/log-retention";
export { TransactionFailedError, WrongChainError } from "@/lib/network/rpc/signer";
export { BlobMissingError, StorageError } from "@/lib/network/storage/blobs";
export {
  AccessError,
  HermesError,
  InvalidInputError,
  KeyError,
  NameError,
  SendError,
  UnreadableDocumentError,
} from "@/lib/protocol/errors";
export { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
export { LimitError } from "@/lib/protocol/limits";
export { InvalidNameError } from "@/lib/protocol/names";
export { PolicyDeniedError } from "@/lib/protocol/permissions";
