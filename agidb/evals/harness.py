"""Run every trial on every system, and record what came back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agidb.evals.answers import Answer, Chat, answer
from agidb.evals.metrics import share_found
from agidb.evals.systems import Memory, Retrieval, System
from agidb.evals.trials import Trial, TrialKind, TrialProbe
from agidb.types.prompt import estimate_tokens

_DEEPEST_SEARCH = 10_000


@dataclass(frozen=True, slots=True)
class Depth:
    """How many messages, and how many sessions, count as found."""

    turns: int = 10
    sessions: int = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one system made of one probe. A recall is None where it cannot be measured."""

    system: System
    probe: TrialProbe
    retrieval: Retrieval
    tokens: int
    turn_recall: float | None
    sessions: tuple[str, ...]
    session_recall: float | None
    answer: Answer | None

    @property
    def top_is_right(self) -> bool:
        return not self.probe.question.evidence.isdisjoint(self.retrieval.ids[:1])


def run(
    trials: Sequence[Trial], systems: Sequence[System], depth: Depth, chat: Chat | None = None
) -> Iterator[Outcome]:
    """Yield outcomes as they come. With `chat`, the data set's own questions are also answered."""
    for trial in trials:
        for system in systems:
            with system.remember(trial.messages) as memory:
                memory.search("warm up", 1, None)  # loading a model is no part of a search's time
                examiner = _TrialRunner(system, memory, trial, depth, chat)
                yield from map(examiner.ask, trial.probes)


class _TrialRunner:
    def __init__(
        self, system: System, memory: Memory, trial: Trial, depth: Depth, chat: Chat | None
    ) -> None:
        self._system = system
        self._memory = memory
        self._depth = depth
        self._chat = chat
        self._messages = {message.id: message for message in trial.messages}
        # Where all the sessions fit in the top few, finding them says nothing.
        self._ranks_sessions = len(self._sessions_of(tuple(self._messages))) > depth.sessions

    def ask(self, probe: TrialProbe) -> Outcome:
        question = probe.question
        found = self._memory.search(probe.cue, self._depth.turns, question.asked_at)
        prompt = self._plain_prompt(found.ids) if found.prompt is None else found.prompt
        wanted = question.sessions or set(self._sessions_of(tuple(question.evidence)))
        by_session = probe.kind is TrialKind.CLEAN and self._ranks_sessions and bool(wanted)
        sessions = self._best_sessions(probe, found) if by_session else ()
        chat = self._chat if probe.kind in (TrialKind.CLEAN, TrialKind.UNANSWERABLE) else None
        return Outcome(
            system=self._system,
            probe=probe,
            retrieval=found,
            tokens=estimate_tokens(prompt),
            turn_recall=share_found(question.evidence, found.ids) if question.evidence else None,
            sessions=sessions,
            session_recall=share_found(wanted, sessions) if by_session else None,
            answer=answer(chat, question, prompt) if chat else None,
        )

    def _best_sessions(self, probe: TrialProbe, found: Retrieval) -> tuple[str, ...]:
        """Rank sessions by their best match, searching deeper until there are enough."""
        k, ids = self._depth.turns, found.ids
        while len(self._sessions_of(ids)) < self._depth.sessions and k < _DEEPEST_SEARCH:
            k = min(4 * k, _DEEPEST_SEARCH)
            deeper = self._memory.search(probe.cue, k, probe.question.asked_at).ids
            if len(deeper) <= len(ids):
                break
            ids = deeper
        return self._sessions_of(ids)[: self._depth.sessions]

    def _sessions_of(self, ids: Sequence[str]) -> tuple[str, ...]:
        """Return the messages' sessions in order. A label may cite a message that is missing."""
        return tuple(
            dict.fromkeys(self._messages[id].session for id in ids if id in self._messages)
        )

    def _plain_prompt(self, ids: Sequence[str]) -> str:
        messages = (self._messages[id] for id in ids)
        return "\n".join(f"[{m.at:%Y-%m-%d}] {m.speaker}: {m.text}" for m in messages)
