"""The writes that only a merge needs. Each returns whether it changed anything, where that varies.

All of them give the same result in whatever order the records arrive.
"""

from agidb._base.instants import EARLIEST, LATEST
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import events
from agidb._store.tables.concepts import Alias, Mention
from agidb.types.self_model import EventKind


def last_observed_at(snapshot: Snapshot) -> int:
    at: int | None = snapshot.value(
        f"SELECT at FROM events WHERE {snapshot.in_spaces} AND kind = 'observed'"
        " ORDER BY at DESC LIMIT 1",
        *snapshot.space_numbers,
    )
    return EARLIEST if at is None else at


def key_holder(transaction: Transaction, key: str) -> tuple[int, int, str, bytes | None] | None:
    """Return the seq, transaction time, id and fingerprint of the episode with this key."""
    found: tuple[int, int, str, bytes | None] | None = transaction.value(
        "SELECT seq, recorded_at, id, fingerprint FROM episodes WHERE space = ? AND key = ?",
        *(transaction.space, key),
    )
    return found


def drop_key(transaction: Transaction, seq: int) -> None:
    transaction.run("UPDATE episodes SET key = NULL, fingerprint = NULL WHERE seq = ?", seq)


def join_lineages(transaction: Transaction, old: int, new: int, reason: str | None) -> bool:
    """Put two episodes in one lineage. If two devices superseded one, all three share it."""
    query = "SELECT lineage FROM versions WHERE episode = ?"
    lineage, other = transaction.value(query, old), transaction.value(query, new)
    if old == new or (lineage and lineage == other):
        return False
    lineage = lineage or old
    transaction.run("INSERT OR IGNORE INTO versions VALUES (?, ?, NULL)", old, lineage)
    transaction.run(
        "INSERT INTO versions VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET reason = ifnull(reason, excluded.reason)",
        *(new, lineage, reason),
    )
    for table in ("versions", "forgotten_versions") if other else ():
        transaction.run(f"UPDATE {table} SET lineage = ? WHERE lineage = ?", lineage, other)
    at = transaction.value("SELECT recorded_at FROM episodes WHERE seq = ?", new)
    events.log(transaction, EventKind.SUPERSEDED, episode=new, at=at)
    return True


def close_claim(
    transaction: Transaction, id: str, at: int, reason: str | None, corrected_by: int | None
) -> bool:
    """Retract a claim as another store did. The earliest retraction holds."""
    closed = transaction.value(
        "UPDATE claims SET known_to = ?1, retraction = ?2, corrected_by = ?3"
        " WHERE id = ?4 AND +space = ?5 AND known_to > ?1"
        " RETURNING episode, seq, extractor != '<implied>'",
        *(at, reason, corrected_by, id, transaction.space),
    )
    if closed and closed[2]:
        episode, claim, _ = closed
        events.log(transaction, EventKind.FACT_RETRACTED, episode=episode, claim=claim, at=at)
    return bool(closed)


def has_mention(transaction: Transaction, mention: Mention) -> bool:
    same = "key = ?1 AND episode = ?2 AND (type NOT NULL OR ?4 IS NULL)"
    if mention.episode is None:
        same = "episode IS NULL AND key = ?1 AND name IS ?3 AND type IS ?4 AND known_from = ?5"
    query = f"SELECT 1 FROM mentions WHERE {same} AND +space = ?6 LIMIT 1"
    return bool(transaction.value(query, *mention, transaction.space))


def merge_alias(transaction: Transaction, alias: Alias, known_from: int, known_to: int) -> bool:
    found = transaction.value(
        "SELECT seq, known_to FROM aliases INDEXED BY aliases_by_alias WHERE space = ?"
        " AND alias_key = ? AND concept_key = ? AND kind = ? AND known_from = ? LIMIT 1",
        *(transaction.space, alias.alias_key, alias.concept_key, alias.kind, known_from),
    )
    if not found:
        row = (transaction.space, *alias, known_from, known_to)
        transaction.run("INSERT INTO aliases VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row)
    elif known_to < found[1]:
        transaction.run("UPDATE aliases SET known_to = ? WHERE seq = ?", known_to, found[0])
    return not found or known_to < found[1]


def is_seen(snapshot: Snapshot, episode: int | None) -> bool:
    return bool(snapshot.value("SELECT 1 FROM statements WHERE episode = ?", episode))


def last_seen(transaction: Transaction) -> int | None:
    seq: int | None = transaction.value(
        "SELECT max(episode) FROM statements WHERE space = ?", transaction.space
    )
    return seq


def merge_use(transaction: Transaction, episode: int, count: int, last_at: int) -> bool:
    transaction.run("DELETE FROM faded WHERE episode = ? AND since < ?", episode, last_at)
    transaction.run(
        "INSERT INTO uses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE"
        " SET count = max(count, ?2), last_at = max(last_at, ?3) WHERE count < ?2 OR last_at < ?3",
        *(episode, count, last_at),
    )
    return _changed(transaction)


def merge_fading(transaction: Transaction, episode: int, since: int) -> bool:
    transaction.run(
        "INSERT OR IGNORE INTO faded SELECT ?1, ?2"
        " WHERE NOT EXISTS (SELECT 1 FROM uses WHERE episode = ?1 AND last_at > ?2)",
        *(episode, since),
    )
    return _changed(transaction)


def put_in_order(transaction: Transaction) -> list[str]:
    """Renumber rival rows after a late arrival, since reads take a higher seq for later.

    Return the concepts whose mentions have moved.
    """
    _trade_seqs(transaction, "aliases", "alias_key", "kind IN ('given', 'apart')")
    moves = _trade_seqs(transaction, "claims", "precedence, said_at")
    for table, column, only in (
        ("events", "claim", "claim NOT NULL"),
        ("forgotten_events", "claim", "claim NOT NULL"),
        ("forgotten_retractions", "seq", "1"),
        ("holds", "row", "home = 'retractions'"),
    ):
        if moves:
            _renumber(transaction, table, column, only)
    if not _trade_seqs(transaction, "mentions", "key"):
        return []
    return transaction.column(
        "SELECT DISTINCT key FROM mentions WHERE seq IN (SELECT new FROM temp.moves)"
    )


def _trade_seqs(transaction: Transaction, table: str, rivals: str, only: str = "1") -> bool:
    """Reorder the seqs of rival rows, leaving the old and new numbers in `temp.moves`."""
    transaction.run("CREATE TEMP TABLE IF NOT EXISTS moves (old INTEGER PRIMARY KEY, new INTEGER)")
    transaction.run("DELETE FROM temp.moves")
    ranked = (
        f"SELECT seq, row_number() OVER (ORDER BY {rivals}, {{}}) place FROM {table}"
        f" WHERE +space = ?1 AND {only}"
    )
    transaction.run(
        f"INSERT INTO temp.moves SELECT a.seq, b.seq FROM ({ranked.format('known_from, seq')}) a"
        f" JOIN ({ranked.format('seq')}) b USING (place) WHERE a.seq != b.seq",
        transaction.space,
    )
    if moved := _changed(transaction):
        _renumber(transaction, table, "seq", "1")
    return moved


def _renumber(transaction: Transaction, table: str, column: str, only: str) -> None:
    """Apply `temp.moves` to a column, by way of negative numbers since it may be unique."""
    transaction.run(
        f"UPDATE {table} SET {column} = -(SELECT new FROM temp.moves WHERE old = {column})"
        f" WHERE {only} AND {column} IN (SELECT old FROM temp.moves)"
    )
    transaction.run(f"UPDATE {table} SET {column} = -{column} WHERE {only} AND {column} < 0")


def open_end(instant: int | None) -> int:
    return LATEST if instant is None else instant


def _changed(transaction: Transaction) -> bool:
    return bool(transaction.connection.changes())
