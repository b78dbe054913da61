"""Finding what an unlearning reaches, among live rows and restorable ones alike."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from agidb._store.forgetting.reasons import HOMES
from agidb._store.forgetting.shadows import SHADOW, listed
from agidb._store.kinds import KINDS
from agidb._store.store import AMONG, Snapshot
from agidb._store.tables.claims import IMPLIED
from agidb._store.tables.concepts import Alias

BOTH = ("", SHADOW)

_MAX_PATTERNS = 32


class TextColumns(NamedTuple):
    """Columns that hold users' words, and the row that goes if they name a concept."""

    table: str
    columns: str
    root: str
    row: str = "seq"
    only: str = "space = :space"


def _owned_by(parent: str, column: str | None = None) -> str:
    """Return SQL that limits a table with no `space` column to the namespace of its parent."""
    own = f"WHERE seq = {column or parent} AND space = :space"
    tests = (f"EXISTS (SELECT 1 FROM {prefix}{parent}s {own})" for prefix in BOTH)
    return f"({' OR '.join(tests)})"


def _of_record(table: str, columns: str) -> TextColumns:
    return TextColumns(table, columns, "records", "record", _owned_by("record"))


_FREELY_WORDED = "space = :space AND extractor NOT IN ('builtin', '<implied>')"
_NOT_GUESSED = "space = :space AND kind IN ('given', 'apart')"
_NOT_OUR_OWN = "kind NOT IN ('unlearned', 'restored', 'erased', 'consolidated', 'compacted')"

# Every column that erasure and the doctor search. A `root` that is not in `shadows.ROOTS` (a
# session, a speaker, a reason) is for the caller to resolve.
TEXT_COLUMNS = (
    TextColumns(
        "episodes", "text, metadata, source, key, trace_id", "episodes", only="+space = :space"
    ),
    *(
        TextColumns(table, column, home, row, _owned_by(row))
        for home, (table, column, row, _) in HOMES.items()
    ),
    TextColumns("media", "path, transcript", "episodes", "episode", _owned_by("episode")),
    TextColumns("sessions", "name", "session"),
    TextColumns("speakers", "name", "speaker"),
    TextColumns("claims", "subject, predicate, object", "episodes", "episode", _FREELY_WORDED),
    TextColumns(
        "claims", "retraction", "retractions", only="space = :space AND retraction NOT NULL"
    ),
    TextColumns(
        "mentions", "name, key, type", "mentions", only="+space = :space AND episode IS NULL"
    ),
    TextColumns("aliases", "alias, alias_key, concept_key", "aliases", only=_NOT_GUESSED),
    TextColumns("predicates", "name, wordings, ended_by_not", "predicates"),
    TextColumns(
        "events", "detail", "events", only=f"space = :space AND detail NOT NULL AND {_NOT_OUR_OWN}"
    ),
    TextColumns("records", "source, session_id, trace_id", "records"),
    _of_record("record_lines", "text"),
    _of_record("imprints", "text"),
    *(_of_record(kind.table, ", ".join(kind.text_columns)) for kind in KINDS if kind.text_columns),
    TextColumns("frames", "text, metadata, speaker, session_id, source, trace_id", "frames"),
    TextColumns("traces", "cue", "traces"),
)


def rows(snapshot: Snapshot, table: str, columns: str, where: str, *bindings: object) -> list[Any]:
    """Select from a table and from its shadow."""
    return [
        row
        for prefix in BOTH
        for row in snapshot.rows(f"SELECT {columns} FROM {prefix}{table} WHERE {where}", *bindings)
    ]


def among(
    snapshot: Snapshot,
    table: str,
    columns: str,
    column: str,
    values: Collection[int] | Collection[str],
) -> list[Any]:
    return rows(snapshot, table, columns, f"{column} {AMONG}", listed(values)) if values else []


def possibly_naming(
    snapshot: Snapshot, patterns: Sequence[str], in_texts: Sequence[str] | None
) -> Iterator[tuple[str, int, Sequence[str | None]]]:
    """Yield the root, row and texts of all that fits a LIKE pattern, or is not plain ASCII.

    Live episodes' texts must fit one of `in_texts`, if given: the caller finds the rest by itself.
    """

    def scan(source: str, texts: TextColumns) -> Iterator[tuple[str, int, Sequence[str | None]]]:
        tests = []
        bindings: dict[str, object] = {"space": _space(snapshot)}
        for column in texts.columns.split(", "):
            is_indexed = (source, column) == ("episodes", "text") and in_texts is not None
            likes = in_texts if in_texts is not None and is_indexed else patterns
            likes = likes if len(likes) <= _MAX_PATTERNS else ["%"]
            bindings |= {f"{column}{at}": one for at, one in enumerate(likes)}
            fits = [f"{column} LIKE :{column}{at}" for at in range(len(likes))]
            if not is_indexed:
                fits.append(f"length({column}) != octet_length({column})")  # or it holds a NUL
            tests.append(f"{column} NOT NULL AND ({' OR '.join(fits) or 0})")
        for row, *words in snapshot.connection.execute(
            f"SELECT {texts.row}, {texts.columns} FROM {source}"
            f" WHERE {texts.only} AND ({' OR '.join(tests)})",
            bindings,
        ):
            yield texts.root, row, words

    for prefix in BOTH:
        for texts in TEXT_COLUMNS:
            yield from scan(prefix + texts.table, texts)
    # An extractor may read a name that the text does not spell.
    yield from scan("concepts", TextColumns("", "name", "concept", "key"))
    own = "space = :space AND episode NOT NULL"
    yield from scan("forgotten_mentions", TextColumns("", "name", "episodes", "episode", own))
    own = _owned_by("claim", "forgotten_retractions.seq")
    yield from scan("forgotten_retractions", TextColumns("", "retraction", "retractions", only=own))
    for name, home in HOMES.items():
        own = f"home = '{name}' AND {_owned_by(home.row, 'forgotten_reasons.seq')}"
        yield from scan("forgotten_reasons", TextColumns("", "reason", name, only=own))


def mentioning(snapshot: Snapshot, keys: Collection[str]) -> list[int]:
    """Return the episodes in which an extractor or a caller named these concepts."""
    where = f"space = ? AND key {AMONG} AND episode NOT NULL"
    return _firsts(rows(snapshot, "mentions", "episode", where, _space(snapshot), listed(keys)))


def with_ids(snapshot: Snapshot, table: str, ids: Collection[str]) -> dict[str, int]:
    """Map each of these ids that is in the namespace to its seq."""
    where = f"id {AMONG} AND +space = ?"
    return dict(rows(snapshot, table, "id, seq", where, listed(ids), _space(snapshot)))


def labelled(snapshot: Snapshot, table: str, column: str, label: str) -> list[int]:
    return _firsts(
        rows(snapshot, table, "seq", f"space = ? AND {column} = ?", _space(snapshot), label)
    )


def from_source(snapshot: Snapshot, source: str) -> list[int]:
    """Return a source's episodes. Unlike `labelled`, it scans the table and uses no index."""
    return _firsts(
        rows(snapshot, "episodes", "seq", "+space = ? AND source = ?", _space(snapshot), source)
    )


def stored_before(snapshot: Snapshot, table: str, instant: int) -> list[int]:
    where = f"+space = ? AND {'at' if table == 'traces' else 'recorded_at'} < ?"
    return _firsts(rows(snapshot, table, "seq", where, _space(snapshot), instant))


def everything(snapshot: Snapshot, table: str) -> list[int]:
    """Return the namespace's rows, but for the many that go with their episodes anyway."""
    where = "space = ?" + " AND episode IS NULL" * (table in ("events", "mentions"))
    return _firsts(rows(snapshot, table, "seq", where, _space(snapshot)))


def unpromoted_media_frames(snapshot: Snapshot) -> list[int]:
    """Return the frames of media that became no episode."""
    where = "space = ? AND signature NOT NULL AND episode IS NULL"
    return _firsts(rows(snapshot, "frames", "seq", where, _space(snapshot)))


def unpromoted_frames(snapshot: Snapshot) -> list[int]:
    """Return the frames that became no episode."""
    where = "space = ? AND episode IS NULL"
    return _firsts(rows(snapshot, "frames", "seq", where, _space(snapshot)))


def unpromoted_texts(snapshot: Snapshot) -> list[tuple[int, str, str | None, str | None]]:
    """Return the seq, text, speaker and metadata of the text frames that became no episode."""
    where = "space = ? AND signature IS NULL AND episode IS NULL"
    return rows(snapshot, "frames", "seq, text, speaker, metadata", where, _space(snapshot))


def said(snapshot: Snapshot, episodes: Collection[int], frames: Collection[int]) -> list[Any]:
    """Return the text, metadata, session, speaker and source of these episodes and frames.

    The episodes' transcripts and facts come as further rows, with only a text.
    """
    session, speaker = (
        "coalesce({}, {})".format(
            *(f"(SELECT name FROM {prefix}{label}s WHERE seq = {label})" for prefix in BOTH)
        )
        for label in ("session", "speaker")
    )
    columns = f"text, metadata, {session}, {speaker}, source"
    found = among(snapshot, "episodes", columns, "seq", episodes)
    for table, words in (("media", "path, transcript"), ("claims", "subject, object")):
        columns = f"concat_ws(' ', {words}), NULL, NULL, NULL, NULL"
        found += among(snapshot, table, columns, "episode", episodes)
    columns = "text, metadata, session_id, speaker, source"
    return found + among(snapshot, "frames", columns, "seq", frames)


def corrections(snapshot: Snapshot) -> list[tuple[int, int, int, bool]]:
    """Return each corrected claim, its episode, the correcting episode, and whether it is live."""
    found = []
    for prefix in BOTH:
        select = f"SELECT c.seq, episode, {{}}.corrected_by, {not prefix} FROM {{}} WHERE space = ?"
        for sql in (
            select.format("c", f"{prefix}claims c") + " AND retraction NOT NULL",
            select.format("r", f"forgotten_retractions r JOIN {prefix}claims c USING (seq)"),
        ):
            found += [row for row in snapshot.rows(sql, _space(snapshot)) if row[2] is not None]
    return found


def retraction_events(snapshot: Snapshot, episodes: Collection[int], claims: set[int]) -> list[int]:
    found = among(snapshot, "events", "seq, kind, claim", "episode", episodes)
    return [seq for seq, kind, claim in found if kind == "fact_retracted" and claim in claims]


def traces_showing(snapshot: Snapshot, ids: Collection[str]) -> list[tuple[int, str]]:
    """Return the traces of any namespace that show these ids, each with the id."""
    activated = f"kind = 'activated' AND name {AMONG}"
    return among(snapshot, "trace_candidates", "trace, episode_id", "episode_id", ids) + rows(
        snapshot, "trace_notes", "trace, name", activated, listed(ids)
    )


def cues(snapshot: Snapshot) -> list[tuple[int, str]]:
    """Return each trace's cue, and the words that it was corrected to."""
    found = rows(snapshot, "traces", "seq, cue", "space = ?", _space(snapshot))
    where = f"trace {AMONG} AND kind = 'correction'"
    return found + rows(snapshot, "trace_notes", "trace, value", where, listed(_firsts(found)))


def words_of(snapshot: Snapshot, root: str, seqs: Collection[int]) -> Iterator[str]:
    for texts in TEXT_COLUMNS:
        if texts.root == root:
            for row in among(snapshot, texts.table, texts.columns, texts.row, seqs):
                yield from filter(None, row)


def forgotten_names(snapshot: Snapshot) -> list[tuple[str, str, str | None]]:
    """Return the key, name and type of the concepts that restorable rows name."""
    return snapshot.rows(
        "SELECT DISTINCT key, name, type FROM forgotten_mentions WHERE space = ? AND name NOT NULL",
        _space(snapshot),
    )


def forgotten_aliases(snapshot: Snapshot, known_to: int) -> list[Alias]:
    found = snapshot.rows(
        f"SELECT {', '.join(Alias._fields)} FROM forgotten_aliases"
        " WHERE space = ? AND known_to = ?",
        *(_space(snapshot), known_to),
    )
    return list(map(Alias._make, found))


def named(snapshot: Snapshot, table: str) -> list[tuple[int, str]]:
    return rows(snapshot, table, "seq, name", "space = ?", _space(snapshot))


def stated_in(snapshot: Snapshot, episodes: Collection[int]) -> list[tuple[str, int]]:
    """Return the id and episode of each fact in these episodes."""
    where = f"episode {AMONG} AND extractor != ?"
    return rows(snapshot, "claims", "id, episode", where, listed(episodes), IMPLIED)


def permanent_words(snapshot: Snapshot) -> list[tuple[str, str]]:
    """Return the users' words that no erasure removes, as pairs of place and text."""
    return snapshot.rows(
        "SELECT 'the store''s user setting', value FROM settings WHERE name = 'user'"
        " UNION ALL SELECT 'the name of the namespace', name FROM spaces WHERE space = ?1"
        " UNION ALL SELECT 'the calibration of surprise', stimulus || ' ' || brain"
        " FROM calibrations WHERE space = ?1"
        " UNION ALL SELECT 'the reason of the audit entry ' || id, reason FROM audit"
        " WHERE space = ?1 AND reason NOT NULL",
        _space(snapshot),
    )


def any_traces(snapshot: Snapshot) -> bool:
    return bool(rows(snapshot, "traces", "1", "1 LIMIT 1"))


def _space(snapshot: Snapshot) -> int | None:
    return snapshot.space_numbers[0] if snapshot.spaces else None


def _firsts(found: list[Any]) -> list[int]:
    return [row[0] for row in found]
