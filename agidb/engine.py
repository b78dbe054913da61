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
from agidb._floors.episodic.agenda import agenda
from agidb._floors.episodic.filters import checked_filters, episodes_passing
from agidb._floors.origins import checked_origin
from agidb._maintenance.background import checked_interval
from agidb._recall.request import checked_request
from agidb._wiring import Choices, Parts, checked_extractor, checked_judge, open_context
from agidb.types.beliefs import Belief, Judge
from agidb.types.encoder import Encoder
from agidb.types.episodes import SURPRISE_THRESHOLD, AgendaEntry, Episode, SensoryFrame, When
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
    from agidb._floors.procedural import Procedures
    from agidb._floors.semantic.atoms import Semantic
    from agidb._floors.semantic.concepts import Concepts
    from agidb._floors.semantic.facts.api import Facts
    from agidb._floors.semantic.symbolic import Symbolic
    from agidb._floors.sensory.api import Sensory
    from agidb._floors.working.sessions import Sessions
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
    surprise_threshold: float = SURPRISE_THRESHOLD,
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
    """Open the store in a folder, and create it if it does not exist.

    A new store records its encoder, user and time zone. A later `user` or `timezone` applies to
    that engine alone.

    Args:
        path: The store's folder.
        encoder: What turns words into vectors: "minilm", "lexical" (which needs no model) or your
            own. Default: the store's, or "minilm" for a new one. "none" loads no model, for
            forgetting, auditing and copying. "quick" is the store's encoder for a short, read-only
            process: it recalls from a "minilm" store without loading the model, a little less well.
        extractor: What finds the facts in a text: "builtin", your own, or None for no facts.
        reranker: "ms-marco" makes recall better and slower.
        media: The encoders of images, sounds and clips: "light", "full" or your own. Default: the
            store's, or "light".
        judge: Your function that says whether a text supports or contradicts a claim. It is asked
            about the beliefs and updates that the built-in checks leave in doubt.
        surprise_threshold: The surprise, from 0 to 1, at which `sense` remembers a text.
        background: True consolidates every five minutes, when the store is idle. A number gives
            that interval in seconds.
        namespace: The namespace that the engine writes and reads.
        read_namespaces: Other namespaces to read as well, such as a team's.
        user: Whom "I" stands for when there is no speaker, or the speaker is "user". Default: the
            store's, or "user".
        timezone: The zone of naive times, of results and of words like "yesterday". Default: the
            store's, or the machine's.
        readonly: Refuse all writes. A read-only open never creates a store.
        create: Whether to create a store that does not exist.
        clock: A function that gives the time, for tests. Default: the system's clock.
        entropy: A function that gives `n` random bytes, for tests.
        model_dir: A folder of models to use instead of the hub. Default: `AGIDB_MODELS`.
        audit_key: The key that signs the audit log. Default: `AGIDB_AUDIT_KEY`.
        encryption_key: Creates or opens an encrypted store. It is 32 bytes, a passphrase, or the
            `Path` of a key file. Default: the file that `AGIDB_KEY_FILE` names.
        secrets: "mask" hides keys, tokens and the passwords in URLs in everything that is stored.
            "keep" stores them as they are given.

    Returns:
        The open store. Close it, or use it in a `with` statement.

    Raises:
        StoreError: The folder cannot be used as a store.
        EncryptionKeyError: The store's key is missing or wrong.
        EncoderError: The encoder cannot be loaded, or is not the store's.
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
        self.pins = parts.pins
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

    @cached_property
    def symbolic(self) -> "Symbolic":
        from agidb._floors.semantic.symbolic import Symbolic

        return Symbolic(self._context, self._parts.vocabulary, self.recall)

    @property
    def concepts(self) -> "Concepts":
        return self._parts.concepts

    @property
    def facts(self) -> "Facts":
        return self._parts.facts

    @property
    def sensory(self) -> "Sensory":
        return self._parts.sensory

    @property
    def sessions(self) -> "Sessions":
        return self._parts.sessions

    @property
    def semantic(self) -> "Semantic":
        return self._parts.semantic

    @property
    def procedures(self) -> "Procedures":
        return self._parts.procedures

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
        """The store's folder."""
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
        """Remember a text as an episode.

        Give the turns of a conversation a `session_id` and a `speaker`, since recall uses both.

        Args:
            text: What was said. It must not be blank.
            at: When it was said. Default: now.
            speaker: Who said it, and so whom "I" stands for. Default: the store's user.
            session_id: The conversation or stretch of work that it belongs to.
            source: Where it came from, such as an application or a file.
            trace_id: The request that produced it, to match with your own logs.
            facts: The facts that it states, used instead of the extractor's. Each is a (subject,
                predicate, object), a `Claim`, or a dict of a claim's fields.
            metadata: JSON values to keep with it, which `where` can filter on.
            key: A name of your choice that makes a retry safe. The same key again stores nothing
                and returns the first id; only `trace_id` or a defaulted `at` may differ.

        Returns:
            The episode's id, once the episode is safely on disk.

        Raises:
            ConflictError: The `key` has been used for other content.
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
        """Remember many texts, committing them in batches.

        They are not judged against earlier statements until `consolidate` runs.

        Args:
            items: Texts, or dicts of `text` and the keywords of `observe`.
            progress: Called after each batch with the number stored so far.

        Returns:
            The episodes' ids, in the order of the items.

        Raises:
            BatchError: An item failed. Every item before it is stored.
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

        Args:
            text: A caption.
            image: An image: a path, bytes, an open file or a `uint8` array.
            audio: A sound: a path, bytes or an open file.
            video: A clip: a path, bytes or an open file.
            at: When it was said. Default: now.
            speaker: Who said it, and so whom "I" stands for. Default: the store's user.
            session_id: The conversation or stretch of work that it belongs to.
            source: Where it came from, such as an application or a file.
            trace_id: The request that produced it, to match with your own logs.
            facts: The facts that it states, used instead of the extractor's. Each is a (subject,
                predicate, object), a `Claim`, or a dict of a claim's fields.
            metadata: JSON values to keep with it, which `where` can filter on.
            key: A name of your choice that makes a retry safe. The same key again stores nothing
                and returns the first id; only `trace_id` or a defaulted `at` may differ.

        Returns:
            The episode's id.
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
        """Return the episodes that best answer a cue, or resemble an image, a sound or a clip.

        Filters and times are never widened. Within them the result is never empty: if nothing
        passes `min_confidence` and `tier_floor`, the best match comes back as `low_confidence`.

        Args:
            cue: A question or a few words, as plain text.
            image: An image: a path, bytes, an open file or a `uint8` array.
            audio: A sound: a path, bytes or an open file.
            video: A clip: a path, bytes or an open file.
            k: The most matches to return.
            as_of: Answer as the world was at this time. Default: `known_at`, or else now.
            known_at: Answer from what the store knew at this time. Default: now.
            since: Keep only the episodes said at or after this time.
            until: Keep only the episodes said before this time.
            session_id: Keep only the episodes of this session.
            speaker: Keep only the episodes with this speaker.
            source: Keep only the episodes from this source.
            where: Keep only the episodes whose metadata has each of these top-level values.
            min_confidence: Leave out the matches below this confidence, from 0 to 1.
            tier_floor: Leave out the matches below this tier.
            token_budget: The default size of the result's `to_prompt`, in tokens.
            trace: Record how the cue was read and why each match won, as an `AttentionTrace`.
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
        return self._parts.profiler.of(subject, as_of, known_at, token_budget)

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
        """Return the facts, beliefs and latest episodes about a person or a thing.

        Args:
            name: A concept's name or alias.
            as_of: Answer as the world was at this time. Default: `known_at`, or else now.
            known_at: Answer from what the store knew at this time. Default: now.
            hops: How many facts away from the concept to look. 1 gives only its own facts.
            limit: The most episodes to return.
        """
        from agidb._floors.semantic import about

        return about.what_about(
            self._context, self._parts.vocabulary, name, as_of, known_at, hops, limit
        )

    def get(self, id: str) -> lookup.AnyRecord:
        """Return a record of any kind by its id.

        Args:
            id: The id of an episode, a fact, a goal, a belief or any other record.

        Raises:
            NotFoundError: No namespace that the engine reads has this id.
        """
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
        """Yield the episodes that were said in a period, in time order.

        Args:
            start: The start of the period. Default: no limit.
            end: The end of the period, which is not included. Default: no limit.
            newest_first: Yield the latest episode first.
            session_id: Keep only the episodes of this session.
            speaker: Keep only the episodes with this speaker.
            source: Keep only the episodes from this source.
            where: Keep only the episodes whose metadata has each of these top-level values.
        """
        period = self._context.calendar.period("start", start, "end", end)
        filters = checked_filters(self._context, period, session_id, speaker, source, where)
        return episodes_passing(self._context, filters, newest_first)

    @strict_keywords
    def agenda(self, start: When | None = None, end: When | None = None) -> list[AgendaEntry]:
        """Return the episodes that mention a time within a period, soonest first.

        A plan that was moved has its new time, and one that was cancelled is left out.

        Args:
            start: The start of the period. Default: now.
            end: The end of the period, which is not included. Default: no limit.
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
        """Replace an episode with a new text.

        The old episode stays as history, and its facts end. The new one keeps its speaker, session
        and source.

        Args:
            id: The episode to replace.
            text: The new text.
            reason: Why it is replaced.
            at: When the new text takes over. Default: now.
            facts: The facts that it states, used instead of the extractor's. Each is a (subject,
                predicate, object), a `Claim`, or a dict of a claim's fields.
            metadata: The new episode's metadata. Default: the old one's.

        Returns:
            The new episode's id.

        Raises:
            ConflictError: The episode has been superseded already.
        """
        item = {"text": text, "at": at, "facts": facts, "metadata": metadata}
        return self._parts.episodic.supersede(id, item, reason)

    def dismiss_update(self, id: str, update_id: str) -> None:
        """Declare that an episode is still true, though a later one seemed to replace it.

        Args:
            id: The earlier episode.
            update_id: The later episode.
        """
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
        """Take in a text or media, and remember it only if it is surprising enough.

        Either way it joins the sensory ring, which holds the latest 1,000 frames.

        Args:
            text: What was seen or heard, such as a line of a log.
            image: An image: a path, bytes, an open file or a `uint8` array.
            audio: A sound: a path, bytes or an open file.
            video: A clip: a path, bytes or an open file.
            at: When it was said. Default: now.
            speaker: Who said it, and so whom "I" stands for. Default: the store's user.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.
            metadata: JSON values to keep with it, which `where` can filter on.
            threshold: The surprise, from 0 to 1, at which it becomes an episode. Default: the
                engine's `surprise_threshold`, or for media the namespace's calibration if it has
                one.

        Returns:
            The frame, with its surprise and the id of any episode that it became.
        """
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
        """Set a goal. While it is active, recall ranks related episodes higher.

        Args:
            description: What is to be achieved.
            parent: The id of an unfinished goal that this one is part of.
            criteria: What must be true for it to be done.
            deadline: When it is due.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.

        Returns:
            The goal's id.
        """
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
        """Change a goal. Whatever is not given stays as it is.

        Args:
            id: The goal's id.
            state: The new state. "completed" and "abandoned" are final.
            description: The new description.
            parent: The id of an unfinished goal that is not part of this one, or None to have none.
            criteria: The new criteria.
            deadline: The new deadline, or None to have none.
            reason: Why it changed.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.

        Returns:
            The goal's id.
        """
        origin = checked_origin(source, session_id, trace_id)
        return self._parts.goals.revise(
            id, state, description, parent, criteria, deadline, reason, origin
        )

    @strict_keywords
    def goals(
        self, state: GoalState | str | None = None, *, known_at: When | None = None
    ) -> list[Goal]:
        """Return the goals, oldest first.

        Args:
            state: Keep only the goals in this state.
            known_at: Answer from what the store knew at this time. Default: now.
        """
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
        """Hold a claim as a belief, or revise the belief that holds it already.

        The same words from another source or session make a second belief, so that either can be
        unlearned alone. Only the one that was asserted last is listed.

        Args:
            claim: What is believed.
            confidence: How firmly it is believed, from 0 to 1.
            evidence: The ids of the episodes or facts that support it.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.

        Returns:
            The belief's id.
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
        """Change a belief's confidence, add evidence for or against it, or withdraw it.

        If part of the evidence for a stated confidence is later unlearned, the revision counts only
        by the share that remains.

        Args:
            id: The belief's id.
            confidence: The new confidence, from 0 to 1. Without one, the evidence moves it.
            reason: Why it changed.
            evidence: The ids of episodes or facts that support it.
            against: The ids of episodes or facts that count against it.
            withdraw: Stop holding the belief, until it is given a confidence again.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.

        Returns:
            The belief's id.
        """
        origin = checked_origin(source, session_id, trace_id)
        return self._parts.beliefs.revise(
            id, confidence, reason, evidence, against, withdraw, origin
        )

    @strict_keywords
    def what_do_i_believe(
        self, about: str | None = None, *, known_at: When | None = None, withdrawn: bool = False
    ) -> list[Belief]:
        """Return the beliefs, firmest first.

        Args:
            about: Keep only the beliefs about this name or topic.
            known_at: Answer from what the store knew at this time. Default: now.
            withdrawn: Include the beliefs that were withdrawn.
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
        """Return the changes that were made to the store, oldest first.

        Args:
            since: Keep only the changes made at or after this time.
            until: Keep only the changes made before this time.
            kinds: Keep only the changes of these kinds.
            after: Keep only the changes after the event with this `cursor`.
            limit: The most events to return.
        """
        return self_model.what_was_learned(self._context, since, until, kinds, after, limit)

    def attention_trace(self, id: str) -> AttentionTrace:
        """Return a trace that `recall(trace=True)` made. The latest 1,000 are kept.

        Args:
            id: The trace's id.
        """
        return self_model.attention_trace(self._context, id)

    @strict_keywords
    def consolidate(self, *, dry_run: bool = False) -> ConsolidationReport:
        """Do the work that waits for an idle moment.

        This finishes imports, judges queued episodes against earlier ones, draws atoms and beliefs
        from what was said repeatedly, and lowers the rank of what is never used.

        Args:
            dry_run: Report what would happen, and change nothing.
        """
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
        """Forget something and all that rests on it, as if the store had never been told.

        Give exactly one of `concept`, `ids`, `source` and `session_id`. Unless it is erased,
        `restore` can bring it back for 30 days.

        The runs and revisions of a record go with it, and a revision that is covered alone is
        undone. A trace goes too, in any namespace, if it shows the record or if its cue has a word
        that only the record had. The aliases, types and predicates that a caller gave go only with
        a concept that they name.

        Args:
            concept: Forget everything that names this person or thing.
            ids: Forget the records with these ids. A fact, an atom, or an extracted or consolidated
                belief stands for the episodes that it came from. A frame takes the episode that it
                became, and a procedure takes all its versions. Identical copies that an import or a
                sync made go too. An unknown id refuses the whole request.
            source: Forget everything from this source.
            session_id: Forget everything from this session.
            reason: Why, for the audit log.
            erase: Also remove its bytes from the store's files at once. This cannot be undone.
            dry_run: Report what would happen, and change nothing.
            repeats: Whether an episode's id also stands for the other episodes with the same words
                and speaker, which recall shows as one match. A bare reply such as "Yes, thanks" is
                no repeat, since it answers another question.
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
        """Undo an unlearning of the last 30 days.

        A record comes back once no other unlearning covers it. An episode whose key has been used
        again comes back without its key. After 30 days, or after an erasure, this raises
        `ConflictError`.

        Args:
            audit_id: The `audit_id` of its `UnlearnReport`.
        """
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
        """Remember what a file, folder or zip holds. Importing it again adds only what is new.

        Unless a record has its own `trace_id`, its episode gets a hash of the path that it came
        from.

        An export of agidb's own keeps its transaction times, and no extractor runs on it. A record
        that needs a missing one is listed in `skipped`. An older export does not undo a restore. If
        the export erases anything, the store's traces and unpromoted frames are erased too.

        What consolidation made is kept only if the store holds no other episodes, has forgotten
        none of the export's, and has never consolidated. Otherwise the next consolidation forms
        atoms and beliefs afresh, without the revisions that a caller made to those beliefs.

        Args:
            path: Another program's export, a table, notes, or an export of agidb's own.
            dry_run: Report what would happen, and change nothing.
            day_first: Whether a date such as 03/04/2025 starts with the day. It is needed only
                where the file's own dates do not settle that.
            me: The user's name in the file, or several names. What they said gets the speaker
                "user". The name stays in the metadata `speaker_name`. A Slack or Discord handle
                will do, and a name that nobody has is refused. Give it at every import, or new
                messages arrive under the name.
            include_forgotten: Store again what has been unlearned or erased, which otherwise stays
                out. It gets a new id, and the old id stays forgotten on every device. An exported
                record that had only expired, or gone with its namespace, returns as it was, so a
                retention period erases it again.
            refine: A large import first makes everything findable, and then runs `refine`. With
                False it returns in between.
            export_key: The key of an encrypted export, if it is not this store's.
            progress: Called with the amount done and the total, until everything can be found.
        """
        return self._parts.import_from(
            path, dry_run, day_first, me, include_forgotten, refine, export_key, progress
        )

    @strict_keywords
    def refine(self, *, progress: Callable[[int, int], None] | None = None) -> int:
        """Finish imported episodes: extract their facts, and give them their full signatures.

        It can be interrupted, and run again to go on.

        The result is the same as if the import had had one stage, and a fact is known from when its
        text was stored. Facts that a file gives, and those of your own extractor, never wait for
        this call. `sync`, and unlearning a concept, first extract the facts that wait. An export
        warns that it lacks them, and the store that imports it extracts them.

        Args:
            progress: Called with the steps done and their total. Most episodes take two steps.

        Returns:
            How many episodes were waiting.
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
        """Write the engine's own namespace to a file.

        The file appears whole or not at all, and others may write meanwhile. In a CSV file, an
        apostrophe goes before any `=`, `+`, `-` or `@` that a spreadsheet might run as a formula.

        Args:
            path: The file. Its suffix chooses the format: .jsonl and .parquet can be imported
                without loss, and .csv and .db are flat tables for other tools.
            table: The one table to write, such as "facts" for a .csv or "tombstones" for a .jsonl.
                It is the plural of a type of record. A .csv holds "episodes" by default.
            overwrite: Replace the file if it exists.
            plain: Write in the clear. Otherwise an encrypted store's export is encrypted with its
                key.
            progress: Called with the amount done and the total, as the work goes on.
        """
        return self._parts.archive.export(
            path, table=table, overwrite=overwrite, plain=plain, progress=progress
        )

    def to_arrow(self, table: str = "episodes") -> Any:
        """Return one kind of record as a `pyarrow.Table`, for pandas, Polars or DuckDB.

        Args:
            table: The kind of record, in the plural, such as "facts".
        """
        return self._parts.archive.to_arrow(table)

    @strict_keywords
    def sync(
        self, vault: str | os.PathLike[str], *, push: bool | None = None, plain: bool = False
    ) -> "SyncReport":
        """Exchange changes with other machines, through a folder or a Git repository.

        It gives a `SyncWarning` while another device has a different `user`. If two devices stored
        the same content under one key, or imported copies of one file, the later episode supersedes
        the earlier, and unlearning either takes both.

        Args:
            vault: The folder that the machines share, or a clone of the repository.
            push: Whether to push a Git vault. Default: the clone's `agidb.push` setting, or else
                no.
            plain: Send in the clear. Otherwise an encrypted store encrypts what it sends with its
                key.
        """
        self._parts.refinery.extract_first()
        return self._parts.archive.sync(vault, push=push, plain=plain)

    def check(self) -> "CheckReport":
        """Verify the database, the index and every signature's checksum."""
        return self._parts.upkeep.check()

    @strict_keywords
    def doctor(self, *, repair: bool = False) -> "DoctorReport":
        """Examine the store more deeply than `check` does, and try each way that recall searches.

        Args:
            repair: Rebuild whatever is damaged and can be derived again, such as an index.
        """
        return self._parts.upkeep.doctor(arguments.checked_flag("repair", repair))

    def backup(self, path: str | os.PathLike[str]) -> "BackupReport":
        """Copy the whole store to a new folder, as of one commit, while it stays in use.

        Args:
            path: The new folder.
        """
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
        """Extract facts again where extraction failed, or rebuild what the arguments name.

        Args:
            signatures: Rebuild the signature file from the text.
            all_facts: Extract the facts of every episode again.
            encoder: Move the store to this encoder. Every open engine, this one too, must then be
                opened again.
            media: Sign the files that episodes refer to with these other encoders.
        """
        if all_facts:  # or they would be read twice
            self._parts.refinery.extract_first()
        return self._parts.upkeep.reindex(signatures, all_facts, encoder, media)

    def stats(self) -> "Stats":
        """Return the store's counts and sizes."""
        return self._parts.upkeep.stats()

    def close(self) -> None:
        """Close the store. Closing it twice is harmless.

        A commit that is under way finishes, and other calls raise an error.
        """
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agidb.Engine {str(self.path)!r} namespace={self._context.namespace!r}>"
