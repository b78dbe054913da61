"""Opens a store, and assembles the parts of an engine."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from agidb._base import arguments, key_files
from agidb._base.instants import Calendar, Clock, checked_zone_name, machine_zone_name, zone_named
from agidb._base.masking import Masking, warning_once
from agidb._context import USER, Context
from agidb._encode import encoders
from agidb._encode.judge import JudgeModel
from agidb._encode.media import presets
from agidb._encode.media.sources import MediaSource
from agidb._encode.model_catalog import hashes_of
from agidb._encode.reranker import Reranker
from agidb._encode.signer import Signer, new_projection
from agidb._floors.goals import Goals
from agidb._floors.lookup import AnyRecord
from agidb._floors.self_model import attention_trace
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.working.pins import Pins
from agidb._maintenance.background import Background
from agidb._store import folder
from agidb._store.audit_key import checked_key
from agidb._store.forgetting import scrub
from agidb._store.manifest import update_manifest
from agidb._store.store import Settings, Store
from agidb.errors import EncoderError, InputError, LimitError
from agidb.types._frozen import frozen
from agidb.types.beliefs import Judge
from agidb.types.encoder import Encoder
from agidb.types.episodes import SensoryFrame
from agidb.types.extraction import Extractor
from agidb.types.media import MediaEncoders

if TYPE_CHECKING:
    from agidb._floors.beliefs.api import Beliefs
    from agidb._floors.beliefs.stances import Stances
    from agidb._floors.episodic.api import Episodic
    from agidb._floors.episodic.bindings import Bindings
    from agidb._floors.episodic.media import Multimodal
    from agidb._floors.episodic.media_encoders import MediaEncoderCache
    from agidb._floors.procedural import Procedures
    from agidb._floors.record_cache import RecordCache
    from agidb._floors.semantic.atoms import Semantic
    from agidb._floors.semantic.concepts import Concepts
    from agidb._floors.semantic.facts.api import Facts
    from agidb._floors.semantic.updates.detector import UpdateDetector
    from agidb._floors.sensory.api import Sensory, TextGate
    from agidb._floors.working.sessions import Sessions
    from agidb._forgetting import Forgetting, Retention
    from agidb._forgetting.audit import Audit
    from agidb._maintenance.api import Maintenance
    from agidb._maintenance.consolidation import Consolidation
    from agidb._maintenance.refining import Refinery
    from agidb._recall.lasting.profile import Profiler
    from agidb._recall.search import Recaller
    from agidb._transfer.api import Transfer
    from agidb.types.transfer import ImportReport

T = TypeVar("T")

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
    encryption_key: object,
    secrets: object,
) -> Context:
    """Check the arguments of `agidb.open`, and open the store. A refusal leaves nothing on disk."""
    location = folder.checked_path(path)
    namespaces = _checked_namespaces(namespace, read_namespaces)
    person = arguments.optional_label("user", user)
    zone = None if timezone is None else checked_zone_name(timezone)
    unloaded = encoder == encoders.NO_ENCODER
    if is_quick := encoder == encoders.QUICK:
        if not readonly:
            raise EncoderError(f"encoder={encoder!r} only reads cues; add readonly=True")
        encoder = None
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
        location,
        readonly=readonly,
        new_settings=creating,
        entropy=entropy,
        audit_key=key,
        key=key_files.given_or_default(encryption_key, location),
    )
    try:
        settings = store.settings
        if unloaded:
            loaded = encoders.stand_in(settings.encoder, settings.dimensions)
        else:
            _require_same_encoder(store, asked)
            loaded = encoders.load_encoder(encoder or settings.encoder, model_dir, quick=is_quick)
        if loaded.dimensions != settings.dimensions:
            raise EncoderError(
                f"{location} was made when {loaded.name!r} had {settings.dimensions} dimensions, "
                f"not {loaded.dimensions}; open it with that version of the encoder"
            )
        judge = JudgeModel(model_dir) if settings.encoder in encoders.WITH_MODELS else None
        if judge and store.is_first_run and not unloaded:
            judge.is_available(download=True)  # if it is not, the first write says so
        if not readonly:
            update_manifest(store, hashes_of)
            scrub.remove_leftovers(store)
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


@frozen
class Choices:
    """The arguments of `agidb.open` that the store does not need, checked."""

    extractor: Extractor | str | None
    reranker: Reranker | None
    media: str | MediaEncoders | None
    judge: Judge | None
    surprise_threshold: float
    consolidate_every_s: float | None


def checked_extractor(choice: object) -> Extractor | str | None:
    if choice is None:
        return None
    if choice == "builtin":
        return "builtin"  # built later, since it depends on the predicates in the store
    if not isinstance(choice, Extractor):
        raise InputError(
            f'extractor must be "builtin", None, or an object with name and extract(utterance), '
            f"not {choice!r:.60}; agidb.extractors has LLMExtractor and GlinerExtractor"
        )
    arguments.checked_label("an extractor's name", choice.name)
    return choice


def checked_judge(judge: object) -> Judge | None:
    if judge is None or callable(judge):
        return judge
    raise InputError("judge must be a function of (claim, text) that returns True, False or None")


class _Part(Generic[T]):
    """A cached property that is built once, though threads ask for it together."""

    def __init__(self, build: Callable[["Parts"], T]) -> None:
        self._build, self._name = build, build.__name__

    def __get__(self, parts: "Parts", owner: type) -> T:
        with parts.building:
            if self._name not in vars(parts):
                vars(parts)[self._name] = self._build(parts)
            return cast(T, vars(parts)[self._name])


class Parts:
    """The parts of an engine. Most are imported on first use, so a short process starts quickly."""

    def __init__(self, context: Context, choices: Choices) -> None:
        self.context, self._choices, self.building = context, choices, threading.RLock()
        self.vocabulary = Vocabulary(context.signer)
        self.goals, self.pins = Goals(context), Pins(context)
        every_s = choices.consolidate_every_s
        self._background = Background(context, self.consolidation.run, every_s) if every_s else None

    @_Part
    def _record_cache(self) -> "RecordCache":
        from agidb._floors.record_cache import RecordCache

        return RecordCache(self.context.calendar)

    @_Part
    def _stances(self) -> "Stances":
        from agidb._floors.beliefs.stances import Stances

        return Stances(self.context, self._choices.judge)

    @_Part
    def _encoder_cache(self) -> "MediaEncoderCache":
        from agidb._floors.episodic.media_encoders import MediaEncoderCache

        return MediaEncoderCache(self.context, self._choices.media)

    @_Part
    def _detector(self) -> "UpdateDetector":
        from agidb._floors.semantic.updates.detector import UpdateDetector

        return UpdateDetector(
            self.context, self.vocabulary, self._choices.judge and self._stances.by_judge
        )

    @_Part
    def episodic(self) -> "Episodic":
        from agidb._floors.episodic.api import Episodic

        return Episodic(
            self.context,
            self.vocabulary,
            self._choices.extractor,
            self._encoder_cache.text_percept,
            self._detector,
        )

    @_Part
    def profiler(self) -> "Profiler":
        from agidb._recall.lasting.profile import Profiler

        return Profiler(self.context, self.vocabulary)

    @_Part
    def recaller(self) -> "Recaller":
        from agidb._recall.search import Recaller

        return Recaller(
            self.context,
            self.vocabulary,
            self._record_cache,
            self._encoder_cache,
            self.profiler,
            self._choices.reranker,
        )

    @_Part
    def facts(self) -> "Facts":
        from agidb._floors.semantic.facts.api import Facts

        return Facts(self.context, self.vocabulary, self.episodic, self._detector)

    @_Part
    def concepts(self) -> "Concepts":
        from agidb._floors.semantic.concepts import Concepts

        return Concepts(self.context)

    @_Part
    def beliefs(self) -> "Beliefs":
        from agidb._floors.beliefs.api import Beliefs

        return Beliefs(self.context, self.vocabulary, self._record_cache, self._stances)

    @_Part
    def procedures(self) -> "Procedures":
        from agidb._floors.procedural import Procedures

        return Procedures(self.context, self._record_cache)

    @_Part
    def sessions(self) -> "Sessions":
        from agidb._floors.working.sessions import Sessions

        return Sessions(self.context)

    @_Part
    def semantic(self) -> "Semantic":
        from agidb._floors.semantic.atoms import Semantic

        return Semantic(self.context)

    @_Part
    def sensory(self) -> "Sensory":
        from agidb._floors.sensory.api import Sensory

        return Sensory(self.context)

    @_Part
    def _gate(self) -> "TextGate":
        from agidb._floors.sensory.api import TextGate

        return TextGate(self.context, self.episodic, self.beliefs, self._choices.surprise_threshold)

    @_Part
    def getters(self) -> dict[str, Callable[[str], AnyRecord]]:
        return {
            "ep": self.episodic.get,
            "fact": self.facts.get,
            "goal": self.goals.get,
            "belief": self.beliefs.get,
            "procedure": self.procedures.get,
            "pin": self.pins.get,
            "session": self.sessions.get,
            "atom": self.semantic.get,
            "frame": self.sensory.get,
            "trace": partial(attention_trace, self.context),
        }

    @_Part
    def consolidation(self) -> "Consolidation":
        from agidb._maintenance.consolidation import Consolidation

        return Consolidation(
            self.context,
            self.vocabulary,
            self._stances,
            self.forgetting,
            self._detector,
            self.refinery,
        )

    @_Part
    def refinery(self) -> "Refinery":
        from agidb._maintenance.refining import Refinery

        return Refinery(self.context, self.vocabulary, self._detector)

    @_Part
    def bindings(self) -> "Bindings":
        from agidb._floors.episodic.bindings import Bindings

        return Bindings(self.context, self._record_cache)

    @_Part
    def _multimodal(self) -> "Multimodal":
        presets.require_extra()
        from agidb._floors.episodic.media import Multimodal

        return Multimodal(self.context, self.episodic, self._encoder_cache)

    def observe(self, item: Mapping[str, object], media: Sequence[MediaSource]) -> str:
        if item["text"] is None and not media:
            raise InputError("there is nothing to observe; pass text, image, audio or video")
        with warning_once():
            return self._multimodal.observe(item, media) if media else self.episodic.observe(item)

    def sense(
        self, item: Mapping[str, object], media: Sequence[MediaSource], threshold: object
    ) -> SensoryFrame:
        if not media:
            return self._gate.sense(item, threshold)
        multimodal = self._multimodal
        from agidb._floors.sensory.media_gate import MediaGate

        gate = MediaGate(self.context, multimodal, self._encoder_cache, self._gate)
        with warning_once():
            return gate.sense(item, media, threshold)

    @_Part
    def forgetting(self) -> "Forgetting":
        from agidb._forgetting import Forgetting

        return Forgetting(self.context, self.vocabulary)

    @_Part
    def retention(self) -> "Retention":
        from agidb._forgetting import Retention

        return Retention(self.context, self.forgetting)

    @_Part
    def upkeep(self) -> "Maintenance":
        from agidb._maintenance.api import Maintenance

        return Maintenance(self.context, self.episodic, self._detector)

    @_Part
    def archive(self) -> "Transfer":
        from agidb._transfer.api import Transfer

        return Transfer(self.context, self.vocabulary, self.forgetting)

    @_Part
    def audit(self) -> "Audit":
        from agidb._forgetting.audit import Audit

        return Audit(self.context)

    def import_from(
        self,
        path: object,
        dry_run: bool,
        day_first: bool | None,
        me: object,
        include_forgotten: bool,
        refine: bool,
        export_key: object,
        progress: Callable[[int, int], None] | None,
    ) -> "ImportReport":
        from agidb._encode.quick import QuickStage
        from agidb._transfer.importers.importer import import_file

        load: Callable[..., ImportReport] = partial(self.archive.load, export_key=export_key)
        if not self.archive.recognises(path):
            observe_many = partial(
                self.episodic.observe_many, quick=QuickStage(self.context.signer)
            )
            writes = (observe_many, self.episodic.supersede)
            load = partial(import_file, self.context, *writes, day_first=day_first, me=me)
        elif me:
            raise InputError("agidb's own export keeps its speakers; leave out --me (me=)")
        again = arguments.checked_flag("include_forgotten", include_forgotten)
        refine = arguments.checked_flag("refine", refine)
        report = load(path, dry_run=dry_run, include_forgotten=again, progress=progress)
        return replace(report, unrefined=self.refinery.after_import(refine and not dry_run))

    def close(self) -> None:
        if self._background:
            self._background.stop()
        self.context.close()
