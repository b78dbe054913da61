"""The parts of an open engine, each given the others that it needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from agidb._base import arguments
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._encode.media import presets
from agidb._encode.media.sources import Source
from agidb._encode.reranker import Reranker
from agidb._floors.beliefs.api import Beliefs
from agidb._floors.beliefs.stances import Stances
from agidb._floors.episodic.api import Episodic
from agidb._floors.episodic.media_encoders import Senses
from agidb._floors.goals import Goals
from agidb._floors.lookup import AnyRecord
from agidb._floors.procedural import Procedures
from agidb._floors.record_cache import Minds
from agidb._floors.self_model import attention_trace
from agidb._floors.semantic.api import Semantic
from agidb._floors.semantic.facts.api import Facts
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.updates.judging import Judging
from agidb._floors.sensory.api import Gate, Sensory
from agidb._floors.working.pins import Pins
from agidb._floors.working.sessions import Sessions
from agidb._maintenance.background import Background
from agidb._recall.search import Recaller
from agidb.errors import InputError
from agidb.types.beliefs import Judge
from agidb.types.extraction import Extractor
from agidb.types.media import MediaEncoders
from agidb.types.sensory import SensoryFrame

if TYPE_CHECKING:
    from agidb._floors.episodic.binding import Bindings
    from agidb._floors.episodic.media import Multimodal
    from agidb._forgetting import Forgetting, Retention
    from agidb._forgetting.audit import Audit
    from agidb._maintenance.api import Upkeep
    from agidb._maintenance.consolidation import Consolidation
    from agidb._transfer.api import Archive
    from agidb.types.importing import ImportReport


@dataclass(frozen=True, slots=True)
class Choices:
    """The arguments of `agidb.open` that the store does not need, checked."""

    extractor: Extractor | str | None
    reranker: Reranker | None
    media: str | MediaEncoders | None
    judge: Judge | None
    surprise_threshold: float
    consolidate_every_s: float | None


class Parts:
    """Those that few programs use are imported when first asked for, to keep a start short."""

    def __init__(self, context: Context, choices: Choices) -> None:
        self.context = context
        self.vocabulary = vocabulary = Vocabulary(context.signer)
        minds, stances = Minds(context.calendar), Stances(context, choices.judge)
        self._senses = senses = Senses(context, choices.media)
        self._judging = judging = Judging(context, vocabulary, choices.judge and stances.by_judge)
        self.episodic = Episodic(
            context, vocabulary, choices.extractor, senses.text_percept, judging
        )
        self.recaller = Recaller(context, vocabulary, minds, senses, choices.reranker)
        self.facts = Facts(context, vocabulary, self.episodic, judging)
        self.goals = Goals(context)
        self.beliefs = Beliefs(context, vocabulary, minds, stances)
        self.procedures = Procedures(context, minds)
        self.pins = Pins(context)
        self.sessions = Sessions(context)
        self.semantic = Semantic(context)
        self.sensory = Sensory(context)
        self._gate = Gate(context, self.episodic, self.beliefs, choices.surprise_threshold)
        self._stances, self._minds = stances, minds
        self.getters: dict[str, Callable[[str], AnyRecord]] = {
            "ep": self.episodic.get,
            "fact": self.facts.get,
            "goal": self.goals.get,
            "belief": self.beliefs.get,
            "procedure": self.procedures.get,
            "pin": self.pins.get,
            "session": self.sessions.get,
            "atom": self.semantic.get,
            "frame": self.sensory.get,
            "trace": partial(attention_trace, context),
        }
        every_s = choices.consolidate_every_s
        self._background = Background(context, self.consolidation.run, every_s) if every_s else None

    @cached_property
    def consolidation(self) -> "Consolidation":
        from agidb._maintenance.consolidation import Consolidation

        return Consolidation(
            self.context, self.vocabulary, self._stances, self.forgetting, self._judging
        )

    @cached_property
    def bindings(self) -> "Bindings":
        from agidb._floors.episodic.binding import Bindings

        return Bindings(self.context, self._minds)

    @cached_property
    def _multimodal(self) -> "Multimodal":
        presets.require_extra()
        from agidb._floors.episodic.media import Multimodal

        return Multimodal(self.context, self.episodic, self._senses)

    def observe(self, item: Mapping[str, object], media: Sequence[Source]) -> str:
        if item["text"] is None and not media:
            raise InputError("there is nothing to observe; pass text, image, audio or video")
        with warning_once():
            return self._multimodal.observe(item, media) if media else self.episodic.observe(item)

    def sense(
        self, item: Mapping[str, object], media: Sequence[Source], threshold: object
    ) -> SensoryFrame:
        if not media:
            return self._gate.sense(item, threshold)
        multimodal = self._multimodal
        from agidb._floors.sensory.media_gate import MediaGate

        gate = MediaGate(self.context, multimodal, self._senses, self._gate)
        with warning_once():
            return gate.sense(item, media, threshold)

    @cached_property
    def forgetting(self) -> "Forgetting":
        from agidb._forgetting import Forgetting

        return Forgetting(self.context, self.vocabulary)

    @cached_property
    def retention(self) -> "Retention":
        from agidb._forgetting import Retention

        return Retention(self.context, self.forgetting)

    @cached_property
    def upkeep(self) -> "Upkeep":
        from agidb._maintenance.api import Upkeep

        return Upkeep(self.context, self.episodic, self._judging)

    @cached_property
    def archive(self) -> "Archive":
        from agidb._transfer.api import Archive

        return Archive(self.context, self.vocabulary, self.forgetting)

    @cached_property
    def audit(self) -> "Audit":
        from agidb._forgetting.audit import Audit

        return Audit(self.context)

    def import_from(
        self,
        path: object,
        dry_run: bool,
        day_first: bool | None,
        include_forgotten: bool,
        progress: Callable[[int, int], None] | None,
    ) -> "ImportReport":
        from agidb._transfer.importers.importing import import_file

        load: Callable[..., ImportReport] = self.archive.load
        if not self.archive.recognises(path):
            writes = (self.episodic.observe_many, self.episodic.supersede)
            load = partial(import_file, self.context, *writes, day_first=day_first)
        again = arguments.checked_flag("include_forgotten", include_forgotten)
        return load(path, dry_run=dry_run, include_forgotten=again, progress=progress)

    def close(self) -> None:
        if self._background:
            self._background.stop()
        self.context.close()
