"""The facade. It wires the parts together and documents them; the logic lives in the parts."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, Self

from agidb._base import arguments
from agidb._base.instants import Clock
from agidb._base.keywords import strict_keywords
from agidb._encode.media.presets import fetched_choice
from agidb._encode.media.sources import checked_sources
from agidb._encode.reranker import load_reranker
from agidb._floors import lookup, self_model
from agidb._floors.beliefs.stances import checked_judge
from agidb._floors.episodic.agenda import agenda
from agidb._floors.episodic.filters import checked_filters, episodes_passing
from agidb._floors.origins import checked_origin
from agidb._floors.semantic import about
from agidb._floors.semantic.concepts import Concepts
from agidb._floors.semantic.facts.extraction import checked_extractor
from agidb._floors.semantic.symbolic import Symbolic
from agidb._floors.sensory.api import THRESHOLD
from agidb._maintenance.background import checked_interval
from agidb._recall.request import checked_request
from agidb._wiring import Choices, Parts, open_context
from agidb.types.beliefs import Belief, Judge
from agidb.types.encoder import Encoder
from agidb.types.episodes import AgendaEntry, Episode, SensoryFrame, When
from agidb.types.extraction import Claim, Extractor
from agidb.types.facts import About, Fact
from agidb.types.goals import Goal, GoalState
from agidb.types.media import MediaEncoders, MediaInput
from agidb.types.profile import Profile
from agidb.types.recall import AttentionTrace, Recall, Tier
from agidb.types.self_model import EventKind, LearningEvent
from agidb.types.semantic import ConsolidationReport

if TYPE_CHECKING:
    from agidb._code import Code
    from agidb._floors.episodic.bindings import Bindings
    from agidb._forgetting import Retention
    from agidb._forgetting.audit import Audit
    from agidb.types.forgetting import RestoreReport, UnlearnReport
    from agidb.types.maintenance import (
        BackupReport,
        CheckReport,
        CompactReport,
        DoctorReport,
        ReindexReport,
        Stats,
    )
    from agidb.types.transfer import ExportReport, ImportReport, SyncReport

GivenFacts = Iterable[Sequence[str] | Mapping[str, Any] | Claim | Fact]


@strict_keywords
def open(
    path: str | os.PathLike[str],
    *,
    encoder: str | Encoder | None = None,
    extractor: str | Extractor | None = "builtin",
    reranker: str | None = None,
    media: str | MediaEncoders | None = None,
    judge: Judge | None = None,
    surprise_threshold: float = THRESHOLD,
    background: bool | float = False,
    namespace: str = "default",
    read_namespaces: Iterable[str] = (),
    user: str | None = None,
    timezone: str | tzinfo | None = None,
    readonly: bool = False,
    create: bool = True,
    clock: Clock | None = None,
    entropy: Callable[[int], bytes] = os.urandom,
    model_dir: str | os.PathLike[str] | None = None,
    audit_key: str | bytes | None = None,
    encryption_key: bytes | str | os.PathLike[str] | None = None,
    secrets: Literal["mask", "keep"] = "mask",
) -> "Engine":
    """Open the store in a folder, creating it unless `readonly` or `create=False`.

    A new store keeps its `encoder` ("minilm" by default) for good, and its `user` and `timezone`
    as defaults. The engine writes to `namespace`, and also reads `read_namespaces`.
    `encoder="none"` loads no model, for forgetting, auditing and copying.
    `background=True` consolidates every five minutes, when idle; a number is that many seconds.
    Keys, tokens and passwords in URLs are masked in all that it is told, unless `secrets="keep"`.
    `encryption_key` creates or opens an encrypted store. It is 32 bytes, a passphrase, or the
    `Path` of a key file, by default the one that `AGIDB_KEY_FILE` names.
    """
    choices = Choices(
        extractor=checked_extractor(extractor),
        judge=checked_judge(judge),
        surprise_threshold=arguments.checked_share("surprise_threshold", surprise_threshold),
        consolidate_every_s=checked_interval(background, readonly),
        reranker=None if reranker is None else load_reranker(reranker, model_dir),
        media=fetched_choice(media, model_dir),
    )
    context = open_context(
        path,
        encoder=encoder,
        namespace=namespace,
        read_namespaces=read_namespaces,
        user=user,
        timezone=timezone,
        readonly=readonly,
        create=create,
        clock=clock,
        entropy=entropy,
        model_dir=model_dir,
        audit_key=audit_key,
        encryption_key=encryption_key,
        secrets=secrets,
    )
    return Engine(Parts(context, choices))


class Engine:
    """An open store, made by `agidb.open`. Threads may share one; processes each open their own."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._context = parts, parts.context
        self.facts = parts.facts
        self.concepts = Concepts(parts.context)
        self.symbolic = Symbolic(parts.context, parts.vocabulary, self.recall)
        self.sensory = parts.sensory
        self.sessions = parts.sessions
        self.pins = parts.pins
        self.semantic = parts.semantic
        self.procedures = parts.procedures
        self.self_model = self_model.SelfModel(parts.context)

    @cached_property
    def code(self) -> "Code":
        from agidb._code import Code

        return Code(
            self._context,
            what_about=self.what_about,
            observe_many=self._parts.episodic.observe_quickly,
            supersede=self.supersede,
            after_import=lambda refine: self._parts.refinery.after_import(refine),
        )

    @property
    def media(self) -> "Bindings":
        return self._parts.bindings

    @property
    def retention(self) -> "Retention":
        return self._parts.retention

    @property
    def audit(self) -> "Audit":
        return self._parts.audit

    @property
    def path(self) -> Path:
        return self._context.store.path

    @property
    def namespaces(self) -> tuple[str, ...]:
        """The namespaces that the engine reads, starting with the one that it writes."""
        return self._context.namespaces

    @property
    def secrets(self) -> Literal["mask", "keep"]:
        """Whether the engine masks or keeps machine credentials."""
        return "keep" if self._context.masking.keeps else "mask"

    @strict_keywords
    def observe(
        self,
        text: str,
        *,
        at: When | None = None,
        speaker: str | None = None,
        session_id: str | None = None,
        source: str | None = None,
        trace_id: str | None = None,
        facts: GivenFacts | None = None,
        metadata: Mapping[str, Any] | None = None,
        key: str | None = None,
    ) -> str:
        """Remember a text, said `at` some time, and return its id once it is safely on disk.

        `facts` stand in for the extractor's. The same `key` again returns the first id.
        """
        labels = {
            "speaker": speaker,
            "session_id": session_id,
            "source": source,
            "trace_id": trace_id,
        }
        return self._parts.episodic.observe(
            {"text": text, "at": at, "facts": facts, "metadata": metadata, "key": key, **labels}
        )

    @strict_keywords
    def observe_many(
        self,
        items: Iterable[str | Mapping[str, Any]],
        *,
        progress: Callable[[int], None] | None = None,
    ) -> list[str]:
        """Remember texts, or dicts of `text` and `observe`'s keywords, and return their ids.

        They are committed in batches, and `progress` is told the count after each. A failure is a
        `BatchError`, and every item before the failed one is stored. They wait for `consolidate`
        to be judged against earlier statements.
        """
        return self._parts.episodic.observe_many(items, progress)

    @strict_keywords
    def observe_multimodal(
        self,
        text: str | None = None,
        *,
        image: "MediaInput | None" = None,
        audio: "MediaInput | None" = None,
        video: "MediaInput | None" = None,
        at: When | None = None,
        speaker: str | None = None,
        session_id: str | None = None,
        source: str | None = None,
        trace_id: str | None = None,
        facts: GivenFacts | None = None,
        metadata: Mapping[str, Any] | None = None,
        key: str | None = None,
    ) -> str:
        """Remember an image, a sound or a clip as one episode, with `text` as its caption.

        The store keeps each file's path, hash and signatures, and no copy of it.
        """
        labels = {"session_id": session_id, "source": source, "trace_id": trace_id, "key": key}
        item = {"text": text, "at": at, "speaker": speaker, "facts": facts, "metadata": metadata}
        return self._parts.observe(item | labels, checked_sources(image, audio, video))

    @strict_keywords
    def recall(
        self,
        cue: str | None = None,
        *,
        image: "MediaInput | None" = None,
        audio: "MediaInput | None" = None,
        video: "MediaInput | None" = None,
        k: int = 10,
        as_of: When | None = None,
        known_at: When | None = None,
        since: When | None = None,
        until: When | None = None,
        session_id: str | None = None,
        speaker: str | None = None,
        source: str | None = None,
        where: Mapping[str, Any] | None = None,
        min_confidence: float | None = None,
        tier_floor: Tier | str | None = None,
        token_budget: int | None = None,
        trace: bool = False,
    ) -> Recall:
        """Return the `k` episodes that best answer a cue, or resemble an image, a sound or a clip.

        Filters and times are never widened. Within them the result is never empty: if nothing
        passes `min_confidence` and `tier_floor`, the best match comes back as `low_confidence`.
        """
        period = self._context.calendar.period("since", since, "until", until)
        request = checked_request(
            self._context,
            cue,
            checked_filters(self._context, period, session_id, speaker, source, where),
            media=checked_sources(image, audio, video),
            k=k,
            as_of=as_of,
            known_at=known_at,
            min_confidence=min_confidence,
            tier_floor=tier_floor,
            token_budget=token_budget,
            trace=trace,
        )
        return self._parts.recaller.recall(request)

    @strict_keywords
    def profile(
        self,
        subject: str | None = None,
        *,
        as_of: When | None = None,
        known_at: When | None = None,
        token_budget: int | None = None,
    ) -> Profile:
        """Return what is true now of the user or another person, in the words that were said.

        It loads no model. In a project's namespace the user's also has the project's decisions.

        Args:
            subject: A speaker, or someone who is spoken of. By default, the user.
            as_of: Answer for this time in the world.
            known_at: Answer from the store as it was at this time.
            token_budget: The most tokens that the entries may fill in a prompt. By default, 2,000.
        """
        return self._parts.recaller.lasting.profile(subject, as_of, known_at, token_budget)

    @strict_keywords
    def what_about(
        self,
        name: str,
        *,
        as_of: When | None = None,
        known_at: When | None = None,
        hops: int = 1,
        limit: int = 1000,
    ) -> About:
        """Return the facts within `hops` of a concept, and its latest `limit` episodes."""
        return about.what_about(
            self._context, self._parts.vocabulary, name, as_of, known_at, hops, limit
        )

    def get(self, id: str) -> lookup.AnyRecord:
        """Return the record of any kind with this id, or raise `NotFoundError`."""
        return lookup.get(id, self._parts.getters)

    @strict_keywords
    def between(
        self,
        start: When | None = None,
        end: When | None = None,
        *,
        newest_first: bool = False,
        session_id: str | None = None,
        speaker: str | None = None,
        source: str | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Iterator[Episode]:
        """Yield the episodes said from `start` up to but not including `end`, in time order.

        The filters are those of `recall`.
        """
        period = self._context.calendar.period("start", start, "end", end)
        filters = checked_filters(self._context, period, session_id, speaker, source, where)
        return episodes_passing(self._context, filters, newest_first)

    @strict_keywords
    def agenda(self, start: When | None = None, end: When | None = None) -> list[AgendaEntry]:
        """Return episodes by the time that they mention, soonest first.

        That time overlaps the period from `start`, by default now, up to but not including `end`,
        by default for ever. A moved plan has its new time, and a cancelled one is left out.
        """
        return agenda(self._context, self._parts.vocabulary, start, end)

    @strict_keywords
    def supersede(
        self,
        id: str,
        text: str,
        *,
        reason: str | None = None,
        at: When | None = None,
        facts: GivenFacts | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> str:
        """Put a new text in an episode's place from `at` on, and return the new id.

        The old one stays as history, and its facts end. The new one keeps its speaker, session,
        source and, unless given, metadata.
        """
        item = {"text": text, "at": at, "facts": facts, "metadata": metadata}
        return self._parts.episodic.supersede(id, item, reason)

    def dismiss_update(self, id: str, update_id: str) -> None:
        """Overrule a wrong verdict: the later episode `update_id` leaves `id` true."""
        self._parts.episodic.dismiss_update(id, update_id)

    @strict_keywords
    def sense(
        self,
        text: str | None = None,
        *,
        image: "MediaInput | None" = None,
        audio: "MediaInput | None" = None,
        video: "MediaInput | None" = None,
        at: When | None = None,
        speaker: str | None = None,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        threshold: float | None = None,
    ) -> SensoryFrame:
        """Put a text or media in the sensory ring, and remember only what surprises enough."""
        labels = {"session_id": session_id, "source": source, "trace_id": trace_id}
        item = {"text": text, "at": at, "speaker": speaker, "metadata": metadata, **labels}
        return self._parts.sense(item, checked_sources(image, audio, video), threshold)

    @strict_keywords
    def set_goal(
        self,
        description: str,
        *,
        parent: str | None = None,
        criteria: str | Iterable[str] | None = None,
        deadline: When | None = None,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> str:
        """Set a goal, which tilts recall for as long as it is active, and return its id."""
        origin = checked_origin(source, session_id, trace_id)
        return self._parts.goals.set(description, parent, criteria, deadline, origin)

    @strict_keywords
    def revise_goal(
        self,
        id: str,
        *,
        state: GoalState | str | None = None,
        description: str | None = None,
        parent: str | EllipsisType | None = ...,
        criteria: str | Iterable[str] | None = None,
        deadline: When | EllipsisType | None = ...,
        reason: str | None = None,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> str:
        """Change a goal. None takes a parent or a deadline away. Finishing is final."""
        origin = checked_origin(source, session_id, trace_id)
        return self._parts.goals.revise(
            id, state, description, parent, criteria, deadline, reason, origin
        )

    @strict_keywords
    def goals(
        self, state: GoalState | str | None = None, *, known_at: When | None = None
    ) -> list[Goal]:
        """Return the goals in one state, or all of them, oldest first."""
        return self._parts.goals.all(state, known_at)

    @strict_keywords
    def assert_belief(
        self,
        claim: str,
        *,
        confidence: float = 0.7,
        evidence: str | Iterable[str] | None = None,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> str:
        """Hold a claim, on the evidence of some episodes' ids, and return its id.

        Asserting a claim that is held already revises that belief.
        """
        origin = checked_origin(source, session_id, trace_id)
        return self._parts.beliefs.hold(claim, confidence, evidence, origin)

    @strict_keywords
    def revise_belief(
        self,
        id: str,
        *,
        confidence: float | None = None,
        reason: str | None = None,
        evidence: str | Iterable[str] | None = None,
        against: str | Iterable[str] | None = None,
        withdraw: bool = False,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> str:
        """Revise a belief. Without a `confidence`, the episodes for and against it decide."""
        origin = checked_origin(source, session_id, trace_id)
        return self._parts.beliefs.revise(
            id, confidence, reason, evidence, against, withdraw, origin
        )

    @strict_keywords
    def what_do_i_believe(
        self, about: str | None = None, *, known_at: When | None = None, withdrawn: bool = False
    ) -> list[Belief]:
        """Return the beliefs about a name or a topic, or all of them, firmest first.

        `withdrawn=True` includes those that were withdrawn.
        """
        return self._parts.beliefs.believed(about, known_at, withdrawn)

    @strict_keywords
    def what_did_i_learn(
        self,
        since: When | None = None,
        *,
        until: When | None = None,
        kinds: Iterable[EventKind | str] | None = None,
        after: int | None = None,
        limit: int | None = None,
    ) -> list[LearningEvent]:
        """Return the store's changes in order, within a period or `after` an event's cursor."""
        return self_model.what_was_learned(self._context, since, until, kinds, after, limit)

    def attention_trace(self, id: str) -> AttentionTrace:
        """Return a trace that `recall(trace=True)` made."""
        return self_model.attention_trace(self._context, id)

    @strict_keywords
    def consolidate(self, *, dry_run: bool = False) -> ConsolidationReport:
        """Refine and judge what is queued, draw atoms and beliefs, and let the unused fade."""
        return self._parts.consolidation.run(arguments.checked_flag("dry_run", dry_run))

    @strict_keywords
    def unlearn(
        self,
        *,
        concept: str | None = None,
        ids: Iterable[str] | None = None,
        source: str | None = None,
        session_id: str | None = None,
        reason: str | None = None,
        erase: bool = False,
        dry_run: bool = False,
        repeats: bool = True,
    ) -> "UnlearnReport":
        """Forget one target and all that rests on it, as if the store had never been told.

        `restore` undoes it for 30 days. With `erase`, its bytes leave the store's files at once.
        An id stands for the repeats that recall folds into its match, unless `repeats` is False.
        """
        if concept is not None:  # since extraction finds its other names
            self._parts.refinery.extract_first()
        return self._parts.forgetting.unlearn(
            concept=concept,
            ids=ids,
            source=source,
            session_id=session_id,
            reason=reason,
            erase=erase,
            dry_run=dry_run,
            repeats=repeats,
        )

    def restore(self, audit_id: str) -> "RestoreReport":
        """Bring back what an unlearning took."""
        return self._parts.forgetting.restore(audit_id)

    @strict_keywords
    def import_from(
        self,
        path: str | os.PathLike[str],
        *,
        dry_run: bool = False,
        day_first: bool | None = None,
        me: str | Sequence[str] | None = None,
        include_forgotten: bool = False,
        refine: bool = True,
        export_key: bytes | str | os.PathLike[str] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "ImportReport":
        """Remember what a file, folder or zip holds, once. `progress` is told (done, total).

        `me` is the user's name in it, or several; what they said gets the speaker `user`.
        What was unlearned or erased stays out, unless `include_forgotten` stores it anew.
        A large import makes everything findable first, and then runs `refine`. With `refine` at
        False it returns in between, which is also where `progress` ends.
        `export_key` opens an encrypted export whose key is not this store's.
        """
        return self._parts.import_from(
            path, dry_run, day_first, me, include_forgotten, refine, export_key, progress
        )

    @strict_keywords
    def refine(self, *, progress: Callable[[int, int], None] | None = None) -> int:
        """Finish what imports have left: read their facts, and sign their words in context.

        Return how many episodes were waiting. It can be interrupted, and run again to go on.
        `progress` is told (done, total) in steps, of which most episodes take two.
        """
        return self._parts.refinery.run(arguments.checked_progress(progress))

    @strict_keywords
    def export(
        self,
        path: str | os.PathLike[str],
        *,
        table: str | None = None,
        overwrite: bool = False,
        plain: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> "ExportReport":
        """Write the namespace out: whole as .jsonl or .parquet, or flat as .csv or .db.

        That of an encrypted store is encrypted with the same key, unless `plain` is set.
        """
        return self._parts.archive.export(
            path, table=table, overwrite=overwrite, plain=plain, progress=progress
        )

    def to_arrow(self, table: str = "episodes") -> Any:
        """Return one kind of record as a `pyarrow.Table`, for pandas, Polars or DuckDB."""
        return self._parts.archive.to_arrow(table)

    @strict_keywords
    def sync(
        self, vault: str | os.PathLike[str], *, push: bool | None = None, plain: bool = False
    ) -> "SyncReport":
        """Exchange changes with other machines, through a folder or a Git repository.

        An encrypted store encrypts what it sends with the same key, unless `plain` is set.
        """
        self._parts.refinery.extract_first()
        return self._parts.archive.sync(vault, push=push, plain=plain)

    def check(self) -> "CheckReport":
        """Verify the database, the index and every signature's checksum."""
        return self._parts.upkeep.check()

    @strict_keywords
    def doctor(self, *, repair: bool = False) -> "DoctorReport":
        """Check more deeply, and probe each arm of recall. `repair` rebuilds what is derived."""
        return self._parts.upkeep.doctor(arguments.checked_flag("repair", repair))

    def backup(self, path: str | os.PathLike[str]) -> "BackupReport":
        """Copy the whole store to a new folder, as of one commit, while it stays in use."""
        return self._parts.upkeep.backup(path)

    def compact(self) -> "CompactReport":
        """Give back the space of what has been erased."""
        return self._parts.upkeep.compact()

    @strict_keywords
    def reindex(
        self,
        *,
        signatures: bool = False,
        all_facts: bool = False,
        encoder: str | Encoder | None = None,
        media: str | MediaEncoders | None = None,
    ) -> "ReindexReport":
        """Extract again where extraction failed, or everywhere with `all_facts`.

        `signatures` rebuilds the signature file from the text. `encoder` rebuilds it with another
        encoder, after which every open engine, this one too, must be opened again. `media` signs
        the files that episodes refer to with other encoders.
        """
        if all_facts:  # or they would be read twice
            self._parts.refinery.extract_first()
        return self._parts.upkeep.reindex(signatures, all_facts, encoder, media)

    def stats(self) -> "Stats":
        """Return the store's counts and sizes."""
        return self._parts.upkeep.stats()

    def close(self) -> None:
        """Close the store.

        A commit under way finishes, and other calls raise. Twice is harmless.
        """
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agidb.Engine {str(self.path)!r} namespace={self._context.namespace!r}>"
