"""From the arguments of `agidb.open` to a context. A refusal leaves nothing on disk."""

import os
from collections.abc import Callable, Iterable

from agidb._base import arguments
from agidb._base.instants import Calendar, Clock, checked_zone_name, machine_zone_name, zone_named
from agidb._base.masking import Masking
from agidb._context import USER, Context
from agidb._encode import encoders
from agidb._encode.judge import JudgeModel
from agidb._encode.model_catalog import hashes_of
from agidb._encode.signer import Signer, new_projection
from agidb._store import folder
from agidb._store.audit_key import checked_key
from agidb._store.store import Settings, Store
from agidb.errors import EncoderError, InputError, LimitError
from agidb.types.encoder import Encoder

MAX_NAMESPACES = 64


def open_context(
    path: object,
    *,
    encoder: str | Encoder | None,
    namespace: object,
    read_namespaces: Iterable[str],
    user: object,
    timezone: object,
    readonly: bool,
    create: bool,
    clock: Clock | None,
    entropy: Callable[[int], bytes],
    model_dir: str | os.PathLike[str] | None,
    audit_key: str | bytes | None,
    secrets: object,
) -> Context:
    location = folder.checked_path(path)
    namespaces = _checked_namespaces(namespace, read_namespaces)
    person = arguments.optional_label("user", user)
    zone = None if timezone is None else checked_zone_name(timezone)
    unloaded = encoder == encoders.NO_ENCODER
    asked = None if encoder is None or unloaded else encoders.encoder_name(encoder)
    key, masking = checked_key(audit_key), Masking.of(secrets)
    if clock is not None and not callable(clock):
        raise InputError("clock must be a function that returns the time, such as time.time")

    def new_settings() -> Settings:
        chosen = encoders.load_encoder(encoder or encoders.DEFAULT, model_dir)
        projection = new_projection(chosen.dimensions)
        return Settings(
            chosen.name, chosen.dimensions, projection, zone or machine_zone_name(), person or USER
        )

    creating = new_settings if create and not (readonly or unloaded) else None
    store = Store(
        location, readonly=readonly, new_settings=creating, entropy=entropy, audit_key=key
    )
    try:
        settings = store.settings
        if unloaded:
            loaded = encoders.stand_in(settings.encoder, settings.dimensions)
        else:
            _require_same_encoder(store, asked)
            loaded = encoders.load_encoder(encoder or settings.encoder, model_dir)
        if loaded.dimensions != settings.dimensions:
            raise EncoderError(
                f"{location} was made when {loaded.name!r} had {settings.dimensions} dimensions, "
                f"not {loaded.dimensions}; open it with that version of the encoder"
            )
        judge = JudgeModel(model_dir) if settings.encoder in encoders.WITH_MODELS else None
        if judge and store.is_first_run and not unloaded:
            judge.is_available(download=True)  # if it is not, the first write says so
        if not readonly:
            store.write_manifest(hashes_of)
            store.remove_leftovers()
        calendar = Calendar(zone_named(zone or settings.timezone), clock)
    except BaseException:
        store.close()
        raise
    signer = Signer(loaded, settings.projection)
    person = person or settings.user
    return Context(
        store, signer, calendar, namespaces[0], namespaces, person, model_dir, judge, masking
    )


def _checked_namespaces(own: object, others: Iterable[str]) -> tuple[str, ...]:
    if isinstance(others, str) or not isinstance(others, Iterable):
        raise InputError("read_namespaces must be a list of names")
    names = dict.fromkeys(arguments.checked_label("namespace", name) for name in (own, *others))
    if len(names) > MAX_NAMESPACES:
        raise LimitError(f"an engine reads at most {MAX_NAMESPACES} namespaces; open several")
    return tuple(names)


def _require_same_encoder(store: Store, asked: str | None) -> None:
    stored = store.settings.encoder
    if asked is None and stored not in encoders.BUILT_IN:
        raise EncoderError(
            f"{store.path} was made with the encoder {stored!r}; pass it as encoder="
        )
    if asked not in (None, stored):
        raise EncoderError(
            f"{store.path} was made with the encoder {stored!r}, not {asked!r}; open it without "
            f"naming one, or change it with `agidb reindex --encoder {asked}`"
        )
