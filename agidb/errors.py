"""Every error that agidb raises on purpose. Each message names the cause and the remedy."""

__all__ = [
    "BatchError",
    "ConflictError",
    "DamagedStoreError",
    "EncoderError",
    "EncryptionKeyError",
    "ErasureWarning",
    "Error",
    "ExtractionWarning",
    "ExtractorError",
    "InputError",
    "KeywordError",
    "LimitError",
    "MediaWarning",
    "NotFoundError",
    "ReadOnlyError",
    "SecretWarning",
    "StoreError",
    "SyncWarning",
    "UpkeepWarning",
]


class Error(Exception):
    """The base of every deliberate error."""


class InputError(Error, ValueError):
    """An argument or a file was refused. Nothing was changed."""


class LimitError(InputError):
    """The input is larger than a documented limit."""


class KeywordError(InputError, TypeError):
    """A call was given a keyword that it does not have."""


class NotFoundError(Error, LookupError):
    """No record has this id in the namespaces that the engine reads."""


class ConflictError(Error):
    """The write contradicts an earlier one: a key with other content, or a second successor."""


class BatchError(Error):
    """An item of `observe_many` failed. The items before it are stored; `__cause__` says why."""

    def __init__(self, index: int, stored: list[str], reason: str) -> None:
        super().__init__(index, stored, reason)
        self.index = index
        """The place of the item that failed, counting from 0."""
        self.stored = stored
        """The ids of all the items before it."""
        self.reason = reason
        """Why it failed."""

    def __str__(self) -> str:
        return (
            f"item {self.index} (counting from 0) failed: {self.reason}; "
            f"the {len(self.stored)} before it are stored, so resume from that item"
        )


class StoreError(Error):
    """The store cannot be opened, read or written."""


class ReadOnlyError(StoreError):
    """A write was asked of a store that is open, or can only be opened, for reading."""


class DamagedStoreError(StoreError):
    """A file of the store does not hold what was committed."""


class EncryptionKeyError(StoreError):
    """The store's key is missing or wrong, or a key was given for a store that has none."""


class EncoderError(Error):
    """The encoder cannot be loaded, misbehaves, or is not the one that the store was made with."""


class ExtractorError(Error):
    """An extractor cannot be loaded, or gave no usable answer."""


class ExtractionWarning(UserWarning):
    """A text was stored, but its extractor failed. `reindex` tries again."""


class MediaWarning(UserWarning):
    """A sound was stored though it is silent, or some media could not be searched."""


class SecretWarning(UserWarning):
    """Something was stored with its machine credentials masked. `secrets="keep"` keeps them."""


class SyncWarning(UserWarning):
    """Devices disagree on who "I" is, or other stores will not take some writes."""


class UpkeepWarning(UserWarning):
    """Work that nobody waited for was not done: judging, consolidation, expiry or a last save."""


class ErasureWarning(UserWarning):
    """An erasure is committed, but its bytes are still in the files. Maintenance removes them."""
