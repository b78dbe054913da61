"""The text of an episode that has media: its caption, and then what was heard."""

import ntpath
from collections.abc import Sequence

from agidb.types.media import Media

_BREAK = "\n\n"


def label(media: Sequence[Media]) -> str:
    """Return a stand-in for a missing caption, which makes a file findable by its name."""
    names = (ntpath.basename(one.path) if one.path else one.sha256[:12] for one in media)
    return " ".join(f"[{one.kind}: {name}]" for one, name in zip(media, names, strict=True))


def with_transcripts(caption: str, media: Sequence[Media]) -> str:
    return caption + _heard(media)


def stated_part(text: str, speaker: str | None, media: Sequence[Media]) -> str:
    """Return the text to extract facts from. With no speaker, a recording's "I" could be anyone."""
    if not media:
        return text
    # A label before a speaker's own words would make them look pasted.
    return text.removeprefix(label(media) + _BREAK) if speaker else text.removesuffix(_heard(media))


def _heard(media: Sequence[Media]) -> str:
    return "".join(_BREAK + one.transcript for one in media if one.transcript)
