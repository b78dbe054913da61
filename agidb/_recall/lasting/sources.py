"""The episodes that statements are in, with their claims and verdicts, read in batches."""

from collections.abc import Iterable
from typing import NamedTuple

from agidb._floors.semantic.facts.timeline import Timeline
from agidb._store.memos import bounded
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow

_MAX_KEPT = 4096  # episodes


class Source(NamedTuple):
    row: EpisodeRow
    claims: list[ClaimRow]
    verdicts: list[verdicts.Dated]


class Sources:
    """What has been read is kept until the store's next commit."""

    def __init__(self, timeline: Timeline) -> None:
        self._snapshot, self._known_at = timeline.snapshot, timeline.known_at
        self._kept: dict[tuple[int, int], Source] = self._snapshot.kept(Sources, dict)

    def __getitem__(self, seq: int) -> Source:
        return self._kept.get((seq, self._known_at)) or self._read({seq})[seq]

    def read_ahead(self, seqs: Iterable[int]) -> None:
        if unread := {seq for seq in seqs if (seq, self._known_at) not in self._kept}:
            self._read(unread)

    def _read(self, seqs: set[int]) -> dict[int, Source]:
        snapshot = self._snapshot
        found = {seq: Source(row, [], []) for seq, row in episodes.by_seq(snapshot, seqs).items()}
        for claim in claims.of_episodes(snapshot, seqs, implied=False):
            found[claim.episode].claims.append(claim)
        for dated in verdicts.on_episodes(snapshot, seqs, self._known_at):
            found[dated.verdict.earlier].verdicts.append(dated)
        kept = bounded(self._kept, _MAX_KEPT)
        kept.update({(seq, self._known_at): source for seq, source in found.items()})
        return found
