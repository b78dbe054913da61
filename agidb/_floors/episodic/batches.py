"""Cutting a caller's items into batches that are small enough to commit at once."""

from collections.abc import Iterable, Iterator

from agidb._context import Context
from agidb._floors.episodic.drafts import Draft, draft_of

_BATCH_EPISODES, _BATCH_CHARACTERS = 1000, 1 << 18


def batches(items: Iterable[object], context: Context) -> Iterator[list[Draft | Exception]]:
    """A bad item, or a failure of the iterable itself, ends the last batch."""
    batch: list[Draft | Exception] = []
    characters = 0
    try:
        for item in items:
            draft = draft_of(item, context)
            batch.append(draft)
            characters += len(draft.episode.text) + len(draft.episode.metadata or "")
            if len(batch) == _BATCH_EPISODES or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except Exception as error:
        batch.append(error)
    if batch:
        yield batch
