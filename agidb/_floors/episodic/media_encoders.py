"""An engine's media encoders: those that it was given, or else the store's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from agidb._context import Context
from agidb._encode.media import presets
from agidb._encode.media.sources import MediaSource
from agidb._encode.model_catalog import PRESETS
from agidb._store.store import Snapshot
from agidb._store.tables import media
from agidb._store.tables.media import Percept
from agidb.errors import EncoderError
from agidb.types.media import Media, MediaEncoders, MediaKind, Role

if TYPE_CHECKING:
    from agidb._encode.media.pipeline import EncodedMedia

ROLES_OF = {
    MediaKind.IMAGE: (Role.VIDEO,),
    MediaKind.AUDIO: (Role.AUDIO,),
    MediaKind.VIDEO: (Role.VIDEO, Role.AUDIO),
}


class MediaEncoderCache:
    def __init__(self, context: Context, choice: str | MediaEncoders | None) -> None:
        self._context, self._choice = context, choice
        self._built: dict[tuple[tuple[str, str], ...], MediaEncoders] = {}

    def encoders(self, pinned: Mapping[str, str]) -> MediaEncoders:
        if isinstance(self._choice, MediaEncoders):
            return self._choice
        names = dict(PRESETS[self._choice or presets.preset_of(pinned)])
        if not self._choice:
            built_in = {pair for own in PRESETS.values() for pair in own.items()}
            names |= dict(built_in.intersection(pinned.items()))
        if (key := tuple(names.items())) not in self._built:
            signer = self._context.signer
            plain = (signer.encoder.name, lambda: signer)
            self._built[key] = presets.built(names, self._context.model_dir, *plain)
        return self._built[key]

    def names(self, pinned: Mapping[str, str], roles: Iterable[str]) -> dict[str, str]:
        """Return the encoder names to pin for these roles. The store's own is pinned elsewhere."""
        encoders = self.encoders(pinned)
        named = {str(role): getattr(encoders, role).name for role in roles}
        own = (Role.TEXT, self._context.signer.encoder.name)
        return {role: name for role, name in named.items() if (role, name) != own}

    def require_pinned(self, snapshot: Snapshot, roles: Collection[str]) -> MediaEncoders:
        pinned = media.pinned(snapshot)
        encoders = self.encoders(pinned)
        for role in roles:
            if (name := getattr(encoders, role).name) != pinned.get(role, name):
                raise EncoderError(
                    f"{self._context.store.path} has {role} signatures from {pinned[role]!r}, not "
                    f"{name!r}; open it with that encoder as media=, or change encoders with "
                    "`agidb reindex --media PRESET`"
                )
        return encoders

    def sense(self, sources: Sequence[MediaSource], described: Sequence[Media]) -> "EncodedMedia":
        roles = {role for source in sources for role in ROLES_OF[source.kind]}
        with self._context.read() as snapshot:
            encoders = self.require_pinned(snapshot, [*roles, Role.TEXT])
        from agidb._encode.media.pipeline import encode_media

        sensed, masked = encode_media(encoders, sources, described), self._context.masking.text
        heard = (replace(one, transcript=masked(one.transcript)) for one in sensed.media)
        return replace(sensed, media=tuple(heard))

    def text_percept(self, text: str) -> Percept:
        with self._context.read() as snapshot:
            encoder = self.require_pinned(snapshot, [Role.TEXT]).text
        from agidb._encode.media.pipeline import encode_text

        return Percept(Role.TEXT, encoder.name, encode_text(encoder, text).signatures.tobytes())
